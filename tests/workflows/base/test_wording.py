import pytest

from odm.errors import Refusal
from odm.store.workspace import write_setting
from odm.workflows.base.sectors import list_sectors
from odm.workflows.base.wording import DESCRIPTIONS, STANDARD, level_wording, word_levels
from odm.workflows.monitor.report import shift_report
from tests.centre import START_S

NAMES = ["Très calme", "Light", "Steady", "Busy", "Over-load"]


def test_a_centres_names_reach_its_report(centre):
    word_levels(centre, NAMES, DESCRIPTIONS)
    assert "Over-load" in shift_report(centre, list_sectors(centre), START_S, START_S + 60)


def test_descriptions_from_before_levels_had_names_still_hold(caller):
    with caller.workspace.write() as db:
        write_setting(db, "level_descriptions", list("abcde"))
    wording = level_wording(caller)
    assert wording.names == STANDARD.names and wording.descriptions[5] == "e"


@pytest.mark.parametrize("name", ["", "*a*", "<b>", ":smile:", "www.a.test", "x" * 17, "light"])
def test_a_name_that_is_markup_or_taken_is_refused(caller, name):
    with pytest.raises(Refusal, match="name"):
        word_levels(caller, [name, *NAMES[1:]], DESCRIPTIONS)
    assert level_wording(caller) == STANDARD
