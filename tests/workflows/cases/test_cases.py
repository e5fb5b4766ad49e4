import re
from dataclasses import replace

import pytest

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.store.backup import back_up, restore
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.base.caller import Caller, SignedOut, audit_log
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.cases.cases import Draft, edit_case, list_cases, mark_case, remove_case
from odm.workflows.cases.export import case_html
from odm.workflows.ingest import removal
from tests.centre import (
    START_S,
    add_reports,
    import_images,
    reports,
    signed_in,
    write_dotted_images,
)

SIX_S = START_S + 5400
DRAFT = Draft(SIX_S - 300, SIX_S + 900, "An <overload>", "A secret\n<script>x</script>")


def marked(caller, draft=DRAFT):
    number = mark_case(caller, list_sectors(caller)[0], draft)
    return next(case for case in list_cases(caller) if case.id == number)


def test_all_read_a_case_and_only_its_author_and_supervisors_change_it(centre, controller):
    case, colleague = marked(controller), signed_in(centre, "controller-2")
    assert list_cases(colleague) == [case] and "A secret" in case_html(colleague, case)
    for action in (lambda: edit_case(colleague, case, DRAFT), lambda: remove_case(colleague, case)):
        with pytest.raises(Refusal, match="Only its author or a supervisor"):
            action()
    nobody = Caller(centre.home, centre.home)
    for action in (list_cases, marked, lambda caller: case_html(caller, case)):
        with pytest.raises(SignedOut):
            action(nobody)

    edit_case(controller, case, replace(DRAFT, title="Renamed"))
    with pytest.raises(Refusal, match="controller-1 has edited this case meanwhile"):
        edit_case(centre, case, replace(DRAFT, note="Written blind"))
    remove_case(centre, *list_cases(centre))
    with pytest.raises(Refusal, match="removed meanwhile"):
        edit_case(controller, case, DRAFT)
    stretch = "case 1: AVALON, 2026-06-01 05:55–06:15 UTC"
    assert [(e.actor, e.action) for e in audit_log(centre) if "case" in e.action] == [
        ("command line", f"Removed {stretch}"),
        ("controller-1", f"Edited {stretch}"),
        ("controller-1", f"Marked {stretch}"),
    ]


def test_a_wrong_case_is_refused(centre):
    for change, words in [
        ({"title": " "}, "Give the case a name"),
        ({"note": "x" * 4001}, "at most 4,000"),
        ({"note": "a\0b"}, "no control codes"),
        ({"last_tick": SIX_S - 360}, "cannot end before"),
        ({"last_tick": SIX_S + DAY_S}, "at most 12 hours"),
        ({"first_tick": SIX_S + 7200, "last_tick": SIX_S + 7260}, "Nothing of AVALON is recorded"),
    ]:
        with pytest.raises(Refusal, match=words):
            marked(centre, replace(DRAFT, **change))
    assert not list_cases(centre)


def test_the_export_stands_alone_and_keeps_text_as_text(centre):
    html = case_html(centre, marked(centre))
    assert "An &lt;overload&gt;" in html and "<script" not in html
    assert not re.search(r"https?:|href=|src=|url\(", html)
    assert sum(map(int, re.findall(r": (\d+) min&emsp;", html))) == 21
    assert re.findall(r"<figcaption><b>(\w+), (\S+)", html)[::2] == [
        ("Start", "05:55"),
        ("End", "06:15"),
    ]
    assert "Hotspot from" in html and "learnt a formula" in html


def test_the_export_shows_the_minutes_that_a_case_names(centre):
    words = {"title": "Overload at 5:56", "note": "Handed over at 05:57:30. Not 14:20, or 105:58."}
    html = case_html(centre, marked(centre, replace(DRAFT, **words)))
    assert re.findall(r"<b>Named in the case, (\S+)", html) == ["05:56", "05:57"]


def test_a_case_may_cross_midnight(caller):
    midnight_s, traffic = (SIX_S // DAY_S + 1) * DAY_S, reports(SIX_S - 900, SIX_S + 900)
    save_sectors(caller, demo_sectors()[:1])
    add_reports(caller, traffic.assign(time_ms=traffic["time_ms"] + 1000 * (midnight_s - SIX_S)))
    html = case_html(caller, marked(caller, Draft(midnight_s - 300, midnight_s + 300, "Night")))
    assert sum(map(int, re.findall(r": (\d+) min&emsp;", html))) == 11
    assert re.search(r"<td>23:5\d</td><td>00:0\d</td>", html)


def test_a_case_of_numbered_images_has_their_pictures(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "dots", 6), "dots")
    html = case_html(caller, marked(caller, Draft(2, 5, "Dots")))
    assert "images 2–5" in html and html.count('src="data:image/') >= 2 and "<table" not in html


@pytest.mark.both_databases
def test_a_note_outlasts_a_backup_its_recording_and_its_sector(centre, tmp_path):
    case = marked(centre)
    back_up(centre.workspace, tmp_path / "backup.zip")
    restore(copy := Workspace(tmp_path / "copy"), tmp_path / "backup.zip")
    assert list_cases(Caller.at_terminal(copy)) == [case]

    removal.remove_import(centre, 1)
    assert "no level in this stretch" in case_html(centre, case)
    removal.remove_sector(centre, "AVALON")
    edit_case(centre, *list_cases(centre), replace(DRAFT, title="Still here"))
    [orphan] = list_cases(centre)
    html = case_html(centre, orphan)
    assert orphan.sector is None and "sector has been removed" in html and "A secret" in html
    save_sectors(centre, demo_sectors()[:1])
    assert list_cases(centre)[0].sector.name == "AVALON"
