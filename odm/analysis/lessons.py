"""What a fine-tuned model has learnt, in aircraft and in controllers' words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from odm.airspace.frame import Floats
from odm.imaging.encoding import SIDE_CELLS, cell_centres
from odm.learning.model import Model
from odm.learning.networks import terms
from odm.learning.networks.head import TAUGHT, scale_of

CAUSE_WORDS = {
    "volume": "Number of aircraft",
    "boundary": "Hand-overs and the boundary",
    "level_changes": "Climbs and descents",
    "turns": "Turns and speed changes",
    "close_pairs": "Aircraft close together",
    "crossings": "Crossing traffic",
    "conflicts": "Conflicts to watch",
    "mix": "Mixed speeds, levels and headings",
    "density": "The starter's formula",
    "places": "Hard places, levels and directions",
    "unusual": "Flights off the usual flows",
}
_FLOWN = 15  # the percentile of usualness from which a direction counts as flown at a place


@dataclass(frozen=True)
class HardPlaces:
    """Square arrays over a sector's image, NaN outside it. Costs are in aircraft."""

    x_nm: Floats
    y_nm: Floats
    cost: Floats  # of a flight here, beyond that of the sector's average place
    course_deg: Floats  # the hardest direction that is flown here
    course_cost: Floats  # what that direction adds


def weights_by_cause(model: Model) -> pd.Series:
    """Each cause's share in how the load varied over the training scenes, largest first."""
    spread = model.weights[TAUGHT + "factors"] * model.weights["seen.spread"]
    causes = [*(terms.CAUSE_OF[name] for name in terms.FACTOR_TERMS), "places", "unusual"]
    totals = pd.Series([*spread, *model.weights["seen.map_spread"]], causes).groupby(level=0).sum()
    return (totals / max(totals.sum(), 1e-9)).sort_values(ascending=False).rename(CAUSE_WORDS)


def capacities(model: Model) -> pd.DataFrame:
    """By voted sector: with how many aircraft of its usual traffic levels 2 to 5 begin."""
    linear, square = model.weights["sectors.load_curve"].T[:, :, None]
    loads = scale_of(model.weights).cut_loads
    slope = linear + np.sqrt(linear**2 + 4 * square * loads)
    counts = 2 * loads / np.where(slope > 0, slope, np.nan)
    return pd.DataFrame(counts, [sector.name for sector in model.voted_sectors], range(2, 6))


def memory_share(model: Model) -> float:
    """How much of a scene's load comes from the minutes before it."""
    fade = model.weights[TAUGHT + "fade"]
    return float(1 - fade[0] / fade.sum())


def hard_places(model: Model, index: int) -> HardPlaces:
    """Of `model.voted_sectors[index]`. One known by its images alone gets cells for miles."""
    sector, weights = model.voted_sectors[index], model.weights
    places, usualness = weights["sectors.places"][index], weights["sectors.usualness"][index]
    if sector.volumes:
        x_nm, y_nm = cell_centres(sector)
        inside = shapely.contains_xy(sector.frame.outline, x_nm, y_nm)
    else:
        y_nm, x_nm = np.indices((SIDE_CELLS, SIDE_CELLS), float).reshape(2, -1) * [[-1], [1]]
        inside = usualness.max(axis=1) >= _FLOWN
    # One more aircraft, at the count where level 4 begins.
    linear, square = weights["sectors.load_curve"][index]
    aircraft = linear + 2 * square * np.nan_to_num(capacities(model)[4].iloc[index])
    unit = weights["sectors.difficulty"][index] / max(aircraft, 1e-9)

    course = 2 * np.pi * np.arange(terms.DIRECTIONS) / terms.DIRECTIONS
    by_course = places[:, 1:5] @ terms.waves(course, 2)[:, 1:].T
    by_course += terms.waves(course, 3)[:, 1:] @ weights[TAUGHT + "flights"][terms.DIRECTION_TERMS]
    by_course = np.where(usualness >= _FLOWN, by_course, 0)
    cost = places[:, 0] - (places[inside, 0].mean() if inside.any() else 0)
    within = [
        unit * cost,
        np.degrees(course[by_course.argmax(axis=1)]),
        unit * by_course.max(axis=1),
    ]
    arrays = [x_nm, y_nm, *(np.where(inside, values, np.nan) for values in within)]
    return HardPlaces(*(array.reshape(SIDE_CELLS, SIDE_CELLS) for array in arrays))
