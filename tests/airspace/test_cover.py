import shapely

from odm.airspace.cover import cut_into_pieces
from odm.airspace.sectors import Sector, Volume


def box(name, west, east, floor_ft=20_000, ceiling_ft=40_000, excluded=()):
    return Sector(name, (Volume(shapely.box(west, 0, east, 1), floor_ft, ceiling_ft, excluded),))


def test_overlaps_and_holes_are_found_in_three_dimensions_and_slivers_are_not():
    halves = [box("W", 0, 1.002), box("E", 1, 1.998)]
    layers = [box("LOW", 0, 2, ceiling_ft=30_000), box("HIGH", 0, 2, floor_ft=30_000)]
    pieces = cut_into_pieces([*halves, *layers, box("ALL", 0, 2)])
    for right in (["W", "E"], ["LOW", "HIGH"], ["ALL"]):
        assert pieces.overlapping(right) == pieces.left_out_by(right) == []
    assert pieces.overlapping(["W", "E", "HIGH"]) == [("W", "HIGH"), ("E", "HIGH")]
    assert pieces.left_out_by(["W"]) == ["E"]
    assert len(pieces.elementary()) == 4


def test_a_sector_may_fill_what_another_excludes_also_across_the_antimeridian():
    core = box("CORE", -179.5, -179)
    pieces = cut_into_pieces([box("RING", 179, 182, excluded=core.volumes), core])
    assert pieces.overlapping(["RING", "CORE"]) == []
    assert pieces.left_out_by(["RING"]) == ["CORE"]
