"""How usual each place and direction of a sector is, from its unlabelled traffic."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.imaging.encoding import SIDE_CELLS, extent_nm, place_of
from odm.learning.examples import Context, Sequence
from odm.learning.networks.sector_maps import PLACES
from odm.learning.networks.terms import DIRECTIONS, direction_of

NOMINAL_SIDE_NM = 180.0  # of an image whose sector is not known
_WIDTH_NM, _WIDTH_DEG = 7.0, 12.0  # of a flow: about an airway's
_PERIODS = 12


def usual_flows(
    sequence: Sequence, context: Context | None, until: int
) -> tuple[NDArray[np.int8], Floats]:
    """The usualness of each place and direction, and that of each aircraft of the sequence.

    Usualness is the percentile of the traffic's density, among the flights inside the sector.
    A flight would make its own path look usual, so its own period is left out for it.
    """
    flights = sequence.reading.flights
    inside = flights.inside > 0.5
    own = sequence.ticks[flights.image], flights.place, direction_of(flights.course)
    ticks, place, direction = _passing(context, until) if context and len(context.states) else own
    if not (inside.any() and len(ticks)):
        return np.full((PLACES, DIRECTIONS), 50, np.int8), np.full(len(flights.place), 50.0)
    side_nm = extent_nm(sequence.sector)[2] if sequence.sector.volumes else NOMINAL_SIDE_NM
    widths = (*[_WIDTH_NM * SIDE_CELLS / side_nm] * 2, _WIDTH_DEG * DIRECTIONS / 360)

    def density(rows: NDArray[np.bool_]) -> Floats:
        counts = np.bincount((place * DIRECTIONS + direction)[rows], minlength=PLACES * DIRECTIONS)
        grid = counts.reshape(SIDE_CELLS, SIDE_CELLS, DIRECTIONS).astype(np.float32)
        smooth = gaussian_filter(grid, widths, mode=("constant", "constant", "wrap"), truncate=3)
        return smooth.reshape(PLACES, DIRECTIONS)

    edges = np.quantile(ticks, np.arange(1, _PERIODS) / _PERIODS)
    period, own_period = np.searchsorted(edges, ticks), np.searchsorted(edges, own[0])
    whole, seen = density(period >= 0), np.zeros(len(own_period))
    for left_out in np.unique(own_period):
        rows, out = own_period == left_out, period == left_out
        others = (whole - density(out)).clip(min=0) / max(np.count_nonzero(~out), 1)
        seen[rows] = others[own[1][rows], own[2][rows]]
    percentiles = np.quantile(seen[inside], np.arange(1, 100) / 100)
    table = np.searchsorted(percentiles, whole / len(ticks)).astype(np.int8)
    return table, np.searchsorted(percentiles, seen).astype(float)


def _passing(context: Context, until: int) -> tuple[Integers, Integers, Integers]:
    """The tick, place and direction of every aircraft on the sector's image, up to a time."""
    states, frame = context.states[context.states["time_s"] <= until], context.sector.frame
    where = states["latitude"].to_numpy(), states["longitude"].to_numpy()
    place = place_of(context.sector, *frame.to_xy(*where))
    direction = direction_of(np.radians(frame.heading(*where, states["track"])))
    return states["time_s"].to_numpy()[place >= 0], place[place >= 0], direction[place >= 0]
