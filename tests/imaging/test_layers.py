import itertools
from dataclasses import replace

import pytest

from odm.airspace.sectors import combine
from odm.imaging.layers import layers
from odm.sources.demo import demo_sectors
from odm.sources.sectors.features import read_sectors
from tests.data import PUBLIC, needs_public
from tests.traffic import square


def test_stacked_and_combined_sectors_get_layers_of_their_own():
    sectors = demo_sectors()
    found = layers([*sectors, combine("NIGHT", sectors[:2])], {"NIGHT"})
    assert [set(layer.outlines) for layer in found] == [
        {"ELYSIUM"},
        {"AVALON", "BRIGADOON", "CAMELOT", "DORADO"},
        {"NIGHT"},
    ]
    assert found[0].title == "FL375–FL660"
    assert found[2].title.startswith("Combined")


def test_neighbours_across_the_antimeridian_touch():
    west, east = square(0, 179), replace(square(0, -179), name="EAST")
    [layer] = layers([west, east], ())
    assert layer.outlines["EAST"].centroid.x - layer.outlines["SQUARE"].centroid.x == pytest.approx(
        120
    )


@needs_public
def test_every_french_sector_can_be_seen():
    sectors, _ = read_sectors(PUBLIC / "france-sectors.geojson")
    found = layers(sectors, ())
    assert sum(len(layer.outlines) for layer in found) == 168
    for layer in found:
        for a, b in itertools.combinations(layer.outlines.values(), 2):
            assert a.intersection(b).area < 0.2 * min(a.area, b.area)
