from dataclasses import replace

from odm.sources.demo import demo_sectors
from odm.ui.overview.board import board_view
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.sectors import list_sectors, save_sectors
from tests.centre import END_S, START_S, add_as_plans, reports
from tests.traffic import square


def test_a_sector_without_data_on_another_continent_stays_off_the_map(centre):
    save_sectors(centre, [square(47, 8)])
    period = levels_between(centre, list_sectors(centre), START_S, START_S + 600)
    view = board_view(centre, period, START_S + 600, START_S + 600, START_S + 600)
    drawn = {shape["sector"] for shape in view["map"]["shapes"]}
    assert drawn == {"AVALON", "BRIGADOON"} and len(view["strips"]) == 3


def test_damaged_plans_cost_the_outlook_and_not_the_levels(centre):
    recorded = set(centre.workspace.files.iterdir())
    add_as_plans(centre, reports())
    [plans] = set(centre.workspace.files.iterdir()) - recorded
    plans.write_bytes(b"spoilt")
    period = levels_between(centre, list_sectors(centre), START_S, START_S + 600)
    view = board_view(centre, period, START_S + 600, START_S + 600, START_S + 600)
    assert all(strip["level"] and not strip["outlook"] for strip in view["strips"])
    assert "flight plans of import 2" in view["notes"][0]


def test_a_long_list_folds_the_sectors_out_of_range_and_the_map_fits_the_rest(centre):
    frame = demo_sectors()[0].frame
    far = square(frame.latitude + 8, frame.longitude)
    save_sectors(centre, [replace(far, name=f"FAR{n}") for n in range(7)])
    period = levels_between(centre, list_sectors(centre), END_S - 600, END_S - 60)
    view = board_view(centre, period, END_S - 60, END_S - 60, END_S - 60)
    listed = sorted(strip["sector"] for strip in view["strips"] if not strip["folded"])
    assert listed == view["map"]["fit"] == sorted(row["sector"] for row in view["heat"])
    assert listed == ["AVALON", "BRIGADOON"] and len(view["map"]["shapes"]) == 9
