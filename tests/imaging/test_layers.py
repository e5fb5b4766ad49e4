import itertools
from dataclasses import replace

import pytest

from odm.airspace.sectors import combine
from odm.imaging.layers import band_title, layers, slices
from odm.sources.demo import demo_sectors
from odm.sources.sectors.formats import read_sectors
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
    assert band_title(*found[0].span_ft) == "FL375–FL660"
    assert [layer.combined for layer in found] == [False, False, True]


def test_a_slice_has_each_sectors_outline_at_that_height():
    low, high = square(0, 0, 10_000, 20_000), square(0, 2, 15_000, 25_000)
    stepped = combine("STEPPED", [low, high])
    found = slices([stepped, square(0, 0, 30_000, 40_000)])
    assert [layer.span_ft[0] for layer in found] == [10_000, 15_000, 20_000, 30_000]
    squares = [{n: round(o.area / 120**2) for n, o in layer.outlines.items()} for layer in found]
    assert squares == [{"STEPPED": 1}, {"STEPPED": 2}, {"STEPPED": 1}, {"SQUARE": 1}]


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
