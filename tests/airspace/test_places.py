import numpy as np
import pandas as pd
import pytest
import shapely

from odm.airspace.frame import Frame
from odm.airspace.places import Places

ANYWHERE = [(0, 0), (47, 8), (-35, 179.5), (60, -179.9), (10, 185), (84, 30), (-86, -100)]


@pytest.mark.parametrize("place", ANYWHERE)
@pytest.mark.parametrize("margin_nm", [0, 40, 250])
def test_the_index_finds_all_around_a_sector_and_little_else(place, margin_nm):
    rng, (north, east) = np.random.default_rng(0), place
    frame = Frame.around((shapely.box(east - 3, north - 2, east + 3, north + 2),))
    x_nm, y_nm = rng.uniform(-900, 900, (2, 50_000))
    latitude, longitude = frame.to_degrees(x_nm, y_nm)
    altitude = rng.choice([999, 1000, 1999, 2000], len(x_nm))
    table = pd.DataFrame({"latitude": latitude, "longitude": longitude, "altitude": altitude})

    found = Places(table).within(frame.box(margin_nm), 1000, 2000)
    west, south, east, north = np.add(frame.bounds, margin_nm * np.array([-1, -1, 1, 1]))
    wanted = (x_nm >= west) & (x_nm <= east) & (y_nm >= south) & (y_nm <= north)
    wanted = np.flatnonzero(wanted & np.isin(altitude, [1000, 1999]))
    assert set(wanted) <= set(found) and len(found) < 5 * len(wanted)
    assert (np.diff(found) > 0).all() and set(altitude[found]) == {1000, 1999}
