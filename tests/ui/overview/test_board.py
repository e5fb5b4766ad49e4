from odm.ui.overview.board import board_view
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.sectors import list_sectors, save_sectors
from tests.centre import START_S
from tests.traffic import square


def test_a_sector_without_data_on_another_continent_stays_off_the_map(centre):
    save_sectors(centre, [square(47, 8)])
    period = levels_between(centre, list_sectors(centre), START_S, START_S + 600)
    view = board_view(centre, period, START_S + 600, START_S + 600, START_S + 600)
    drawn = {shape["sector"] for layer in view["layers"] for shape in layer["shapes"]}
    assert drawn == {"AVALON", "BRIGADOON"} and len(view["strips"]) == 3
