from dataclasses import replace

import pytest

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.workflows.base.centres import centres_of
from odm.workflows.base.configurations import (
    define_configuration,
    list_centres,
    move_sectors,
    remove_configuration,
)
from odm.workflows.base.openings import enter_opening
from odm.workflows.base.sectors import combine_sectors, save_sectors
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.removal import remove_import, remove_sector
from odm.workflows.plan.importing import import_configurations
from tests.centre import START_S
from tests.command import odm
from tests.configured import PARTS, configure, used
from tests.traffic import square

CFG = "N;one;north\nN;two;AVALON\nN;two;BRIGADOON\n"
COS = "01/06/2026;N;04:30;04:59;one;E\n01/06/2026;N;05:00;06:29;TWO;E\n"


@pytest.fixture
def files(caller, tmp_path):
    save_sectors(caller, demo_sectors()[:2])
    combine_sectors(caller, "NORTH", PARTS)

    def write(**texts):
        for suffix, text in texts.items():
            (tmp_path / f"n.{suffix}").write_text(text)
        return [tmp_path / f"n.{suffix}" for suffix in texts]

    return write


def names(caller, centre="N"):
    return [each.name for each in list_centres(caller)[centre].usable]


@pytest.mark.both_databases
def test_a_scheme_comes_with_its_configurations_in_any_order_and_only_once(caller, files):
    paths = files(cos=COS, cfg=CFG)
    import_configurations(caller, paths, preview=True)
    assert list(list_centres(caller)) == [""] and not list_imports(caller)
    assert [s.known for s in import_configurations(caller, paths)] == [False, False]
    assert [s.known for s in import_configurations(caller, paths)] == [True, True]
    assert names(caller) == ["one", "two"] and set(centres_of(caller).values()) == {"N"}
    assert used(caller, "N") == [("one", 0, 30), ("two", 30, 120)]


def test_what_overrides_a_scheme_says_so_and_can_be_taken_back(caller, files):
    import_configurations(caller, files(cfg=CFG, cos=COS))
    enter_opening(caller, "N", None, START_S + 6000, START_S + 6600)
    before = used(caller, "N")
    assert before == [("one", 0, 30), ("two", 30, 100), ("two", 110, 120)]
    [summary] = import_configurations(caller, files(cos="01/06/2026;N;04:50;05:09;one;T"))
    assert summary.notes == ["Minutes of the scheme so far that it overrides: 10."]
    assert used(caller, "N")[:2] == [("one", 0, 40), ("two", 40, 100)]
    remove_import(caller, max(list_imports(caller)))
    assert used(caller, "N") == before
    import_configurations(caller, files(cos=COS))
    assert used(caller, "N") == [("one", 0, 30), ("two", 30, 120)]
    assert len(list_imports(caller)) == 1


def test_a_continents_file_gives_each_centre_here_its_sound_configurations(caller, files):
    save_sectors(caller, [replace(square(), name="FAR")])
    faulty = "N;hole;AVALON\nN;twice;NORTH\nN;twice;AVALON\nN;typo;NORD\n"
    others = "01/06/2026;X;00:00;23:59;one;E\n01/06/2026;N;05:10;05:19;hole;T\n"
    paths = files(cfg=CFG + faulty + "F;one;FAR\nX;one;ELSEWHERE\n", cos=COS + others)
    said = odm("import", "configurations", *paths).output
    assert (names(caller), names(caller, "F")) == (["one", "two"], ["one"])
    assert used(caller, "N") == [("one", 0, 30), ("two", 30, 40), ("two", 50, 120)]
    for words in (
        "Skipped N hole: it leaves out airspace of BRIGADOON.",
        "Skipped N twice: NORTH and AVALON cover the same airspace.",
        "Skipped N typo: there is no sector with an outline named NORD.",
        "none of their sectors is here: X.",
        "Dropped 1: periods of 'hole'",
        "that it leaves out: 10.",
    ):
        assert words in said


def test_a_refused_file_stores_none_and_only_a_supervisor_imports(caller, controller, files):
    with pytest.raises(Refusal, match=r"n\.cos: It has only periods of 'three'"):
        import_configurations(caller, files(cfg=CFG, cos="01/06/2026;N;04:30;04:59;three;E"))
    with pytest.raises(Refusal, match="supervisor"):
        import_configurations(controller, files(cfg=CFG))
    assert list(list_centres(caller)) == [""]


def test_a_configuration_is_checked_corrected_and_removed_without_rewriting_the_record(caller):
    save_sectors(caller, demo_sectors()[:2])
    configure(caller, ("two", 0, 60))
    for name, sectors, words in [
        ("x", ["AVALON"], "leaves out airspace of BRIGADOON"),
        ("x", ["AVALON", "NORTH"], "cover the same"),
        ("x", [], "has no sector"),
        ("ONE", PARTS, "already"),
    ]:
        with pytest.raises(Refusal, match=words):
            define_configuration(caller, "", name, sectors)
    shown = list_centres(caller)[""].named("two")
    define_configuration(caller, "", "split", PARTS, shown)
    with pytest.raises(Refusal, match="meanwhile"):
        remove_configuration(caller, shown)

    remove_sector(caller, "AVALON")
    assert names(caller, "") == ["one"]
    save_sectors(caller, demo_sectors()[:1])
    assert names(caller, "") == ["one", "split"]
    remove_configuration(caller, list_centres(caller)[""].named("split"))
    assert used(caller) == [("split", 0, 60)]

    move_sectors(caller, dict.fromkeys([*PARTS, "NORTH"], "N"))
    assert (names(caller), used(caller, "N")) == (["one"], [("split", 0, 60)])
