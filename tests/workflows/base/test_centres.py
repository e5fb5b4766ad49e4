import json

import pytest

from odm.errors import Refusal
from odm.workflows.base.centres import centres_of, set_centres
from odm.workflows.base.sectors import combine_sectors, save_sectors
from odm.workflows.ingest.imports import import_sectors
from odm.workflows.ingest.removal import remove_sector
from odm.workflows.monitor.watchlist import Watchlist, remember, remembered
from tests.traffic import SQUARE

CENTRES = {"SQUARE": "EAST", "B": "EAST", "C": "WEST", "D": ""}


@pytest.fixture
def file(tmp_path):
    outline = SQUARE.volumes[0].outline.__geo_interface__
    features = [
        {"properties": {"name": name, "acc": centre or "too long " * 20}, "geometry": outline}
        for name, centre in CENTRES.items()
    ]
    (tmp_path / "s.geojson").write_text(json.dumps({"features": features}))
    return tmp_path / "s.geojson"


def test_centres_come_from_the_file_and_pass_to_combinations_but_not_to_namesakes(caller, file):
    import_sectors(caller, file, preview=True)
    assert centres_of(caller) == {}
    import_sectors(caller, file)
    combine_sectors(caller, "ONE", ["SQUARE", "B"])
    combine_sectors(caller, "TWO", ["B", "C"])
    assert centres_of(caller) == CENTRES | {"ONE": "EAST", "TWO": ""}
    remove_sector(caller, "SQUARE")
    save_sectors(caller, [SQUARE])
    set_centres(caller, {"b": "west", "C": " "})
    assert [centres_of(caller)[name] for name in CENTRES] == ["", "WEST", "", ""]


def test_each_user_has_a_watchlist_and_only_a_supervisor_groups(caller, controller, file):
    import_sectors(caller, file)
    with pytest.raises(Refusal, match="supervisor"):
        set_centres(controller, {"B": "WEST"})
    remember(controller, Watchlist("EAST", ("SQUARE", "B")))
    assert remembered(caller) == Watchlist()
    set_centres(caller, {"B": "WEST"})
    assert remembered(controller) == Watchlist("EAST", ("SQUARE",))
