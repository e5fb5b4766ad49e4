from pathlib import Path

import pytest

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.store.workspace import write_setting
from odm.workflows.assess.periods import levels_between, provenance
from odm.workflows.base import models
from odm.workflows.base.sectors import list_sectors
from tests.centre import START_S
from tests.command import odm, table
from tests.kinds import FOREIGN, two_kinds


@pytest.fixture
def centre(caller, tmp_path, plot_model):
    return two_kinds(caller, tmp_path, plot_model)


def active(caller):
    return [models.model_for(caller, kind).name for kind in (ENCODING, FOREIGN)]


def test_a_model_that_nobody_promoted_gives_no_level(centre):
    assert active(centre) == ["starter", "image-starter"]
    assert table("model", "list").query("active == 1")["name"].tolist() == active(centre)
    assert "Provisional levels" in odm("timeline").stderr
    provisional = table("timeline", "dots")
    assert provisional["level"].notna().all() and provisional["confidence"].isna().all()
    assert "Left out dots" in odm("timeline", "--model", "tracks").stderr
    assert len(table("timeline", "dots", "--model", "pictures-1")) == 3


def test_each_sector_gets_the_active_model_of_its_own_kind(centre):
    for name in ("tracks", "pictures-1"):
        assert name in odm("model", "use", name).stderr
    assert table("model", "list").query("active == 1")["name"].tolist() == ["tracks", "pictures-1"]
    assert odm("timeline").stderr.count("learnt its levels") == 2
    levels = table("timeline").groupby("sector")["level"].count()
    assert levels.to_dict() == {"AVALON": 5, "BRIGADOON": 5, "dots": 3}


@pytest.mark.both_databases
def test_the_released_list_of_promotions_is_rolled_back_kind_by_kind(centre):
    with centre.workspace.write() as db:
        write_setting(db, "promotions", ["pictures-1", "tracks", "pictures-2", "starter", "tracks"])
    models.promote(centre, "pictures-2")  # which is active, though not the last
    assert active(centre) == ["tracks", "pictures-2"]
    assert models.roll_back(centre, "pictures-2") == "pictures-1"
    with pytest.raises(Refusal, match="meanwhile"):
        models.roll_back(centre, "pictures-2")
    assert models.roll_back(centre, "pictures-1") == "image-starter"
    assert active(centre) == ["tracks", "image-starter"]
    assert [models.roll_back(centre) for _ in range(3)] == ["starter", "tracks", "starter"]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"junk")])
def test_a_damaged_model_stops_its_own_kind_alone_and_nothing_stands_in(centre, harm):
    for name in ("tracks", "pictures-1", "pictures-2"):
        models.promote(centre, name)
    harm(path := models.find_model(centre, "pictures-2").path)

    listed = odm("model", "list")
    assert "pictures-2,1,,,," in listed.stdout and "pictures-1,0,file" in listed.stdout
    result = odm("timeline", fails=True)
    assert "AVALON" in result.stdout and "dots" not in result.stdout
    assert path.name in listed.stderr and path.name in result.stderr
    period = levels_between(centre, list_sectors(centre), START_S, START_S + 60)
    assert [each.readable for each in period] == [True, True, False]
    assert "'pictures-2' gives no levels" in provenance(period)[1]
    for action in (models.promote, models.export_model):
        with pytest.raises(Refusal, match="pictures-2"):
            action(centre, "pictures-2")

    assert models.roll_back(centre, "pictures-2") == "pictures-1"
    assert len(table("timeline", "dots")) == 3
