"""A sector's levels as a row of bars, for the Overview, Compare and the shift report."""

from collections.abc import Sequence

import numpy as np

from odm.levels import LEVEL_COLOURS
from odm.workflows.assess.periods import SectorPeriod, runs
from odm.workflows.monitor.hotspots import Hotspot

_HATCH = """<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse"
patternTransform="rotate(45)"><path d="M1 0v6" stroke="#8593a3" opacity=".6"/></pattern>"""


def level_bars(
    levels: SectorPeriod,
    hotspots: Sequence[Hotspot] = (),
    minutes: int = 0,
    sustained: float = np.inf,
) -> str:
    """An SVG without text that fills its box. The box may span more `minutes` than `levels` has.

    Height rises with the level too, which keeps quiet hours quiet and needs no colour vision.
    A thick line lies under hotspots, and a thin one under other minutes from `sustained` up.
    Minutes without data are hatched, and those in which the sector was closed are blank.
    """
    level, minutes = levels["level"], minutes or len(levels.minutes)
    gaps = "".join(
        f'<rect data-level="none" x="{first / minutes:%}" width="{(stop - first) / minutes:%}" '
        'height="80%" fill="url(#hatch)"/>'
        for first, stop in runs(np.isnan(level) & ~levels.closed)
    )
    bars = "".join(
        f'<path data-level="{n}" fill="{colour}" d="{path}"/>'
        for n, colour in LEVEL_COLOURS.items()
        if (path := "".join(f"M{a} 5v-{n}H{b}V5" for a, b in runs(level == n).tolist()))
    )
    hot = "".join(
        f"M{(spot.start_s - levels.minutes[0]) // 60} 5.9h{spot.minutes}"
        for spot in hotspots
        if spot.sector == levels.sector.name
    )
    building = "".join(f"M{a} 5.9H{b}" for a, b in runs(level >= sustained).tolist())
    edges = "crispEdges" if minutes < 900 else "auto"  # or a bar thinner than a pixel could vanish
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="100%">{_HATCH}{gaps}
<svg viewBox="0 0 {minutes} 6.25" preserveAspectRatio="none" shape-rendering="{edges}">{bars}
<path d="{building}" stroke="#e8961e" stroke-width="1" vector-effect="non-scaling-stroke"/>
<path d="{hot}" stroke="#e8961e" stroke-width=".7"/></svg></svg>"""
