import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from odm.airspace.sectors import Sector
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, cells_of, draw_cells, encode, find_cells, shows
from odm.imaging.png import to_png
from tests.traffic import flight, scene_at_noon, square

LONE = scene_at_noon(flight())


def crowd(positions):
    aircraft = LONE.aircraft.iloc[[0] * len(positions)].reset_index(drop=True)
    x_nm, y_nm = np.reshape(positions, (-1, 2)).T
    return replace(LONE, aircraft=aircraft.assign(x_nm=x_nm, y_nm=y_nm))


def test_one_aircraft_by_hand():
    # The image is 170 NM wide, so 40 NM east is cell 28 + 13, and 20 NM north is cell 28 - 7.
    (image,) = encode(scene_at_noon(flight(40, 20, altitude=34_000, speed=450, rate=-1000)))
    assert image.shape == (224, 224, 3)
    green = image[84:88, 164:168, 1]
    assert green[0] == pytest.approx([170, 150, 255, 128], abs=1)
    assert green[1].tolist() == [0, 255, 255, 100]
    assert image[..., 1].sum() == green.sum()
    assert not image[..., 0].any()


def test_a_conflict_shows_in_red():
    images = encode(scene_at_noon(flight(-20), flight(20, heading=270), flight(0, 50)))
    assert (images[..., 0] == 255).sum() == 2 * 4


def test_an_empty_sector_shows_its_outline_alone():
    images = encode(scene_at_noon(flight(200)))
    rows, columns, channels = np.nonzero(images[0])
    assert set(channels) == {2}
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (32, 191, 32, 191)
    assert encode(LONE.take([])).shape == (0, 224, 224, 3)


def test_inbound_aircraft_are_drawn_but_not_counted():
    images = encode(scene_at_noon(flight(), flight(-70), flight(-92, speed=700)))
    assert (len(find_cells(images).image), find_cells(images).inside.sum()) == (3, 1)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from([-500.0, -3.0, 0.0, 1.0, 84.0])] * 2), max_size=80))
def test_every_aircraft_survives_a_png_however_crowded(positions):
    scene = crowd(positions)
    images = np.array(Image.open(io.BytesIO(to_png(encode(scene)[0], ENCODING))))[None]
    assert find_cells(images).inside.sum() == len(positions)
    assert sorted(map(bytes, find_cells(images).values)) == sorted(map(bytes, draw_cells(scene)))


def test_more_aircraft_than_cells_are_refused():
    with pytest.raises(Refusal, match="3137 aircraft"):
        encode(crowd(np.zeros((3137, 2))))


def test_the_same_traffic_reads_the_same_across_the_antimeridian():
    def cells(sector):
        flights = flight(-20, sector=sector), flight(5, -25, heading=0, sector=sector)
        return find_cells(encode(scene_at_noon(*flights, sector=sector))).values.astype(int)

    assert np.abs(cells(square()) - cells(square(0, 180))).max() <= 1


def test_the_cells_of_scenes_are_those_of_their_images(traffic):
    for scenes in traffic:
        np.testing.assert_equal(vars(cells_of(scenes)), vars(find_cells(encode(scenes))))


def test_an_image_shows_its_own_sector_and_neither_another_nor_the_one_above(traffic):
    own, other = traffic[0], traffic[1].sector
    above = Sector("UP", tuple(replace(v, floor_ft=v.floor_ft + 1000) for v in own.sector.volumes))
    assert [shows(encode(own), sector) for sector in (own.sector, other, above)] == [
        True,
        False,
        False,
    ]
