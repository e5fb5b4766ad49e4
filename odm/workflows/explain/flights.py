"""The flights of a scene: what each is doing, and what it adds to the level."""

from dataclasses import dataclass

import pandas as pd

from odm.airspace.indicators import aircraft_terms
from odm.airspace.scenes import Scenes
from odm.airspace.states import steady_rate_fpm
from odm.analysis.attribution import contributions
from odm.workflows.assess.radar_views import closest_approach
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel

TOP_FLIGHTS = 3
LEAST_CONTRIBUTION = 0.005  # of a level


@dataclass(frozen=True)
class Flight:
    identity: str
    callsign: str
    altitude_ft: float
    entry_s: float  # until it is expected to enter; 0 when inside
    contribution: float | None  # how far the unrounded level would fall without it
    doing: list[str]


def scene_flights(caller: Caller, model: StoredModel | None, scene: Scenes) -> list[Flight]:
    """Those inside or about to enter. With a model, those that add most come first."""
    caller.user()
    aircraft = scene.aircraft
    ranked = contributions(model.load(), scene) if model else pd.Series(index=aircraft.index)
    identities = aircraft["icao24"].tolist()
    names = [c or i for c, i in zip(aircraft["callsign"], identities, strict=True)]
    altitude, entry_s = aircraft["altitude"].tolist(), aircraft["entry_s"].tolist()
    terms, rates = aircraft_terms(scene), steady_rate_fpm(aircraft["vertical_rate"])
    turning = terms["turning"].tolist()
    columns = ["loss_s", "first", "second", "closest_s", "closest_nm"]
    conflicts = sorted(scene.conflicts[columns].to_numpy().tolist())

    def doing(row: int) -> list[str]:
        notes = [
            f"conflict with {names[int(a + b) - row]} ({closest_approach(*closest)})"
            for _, a, b, *closest in conflicts
            if row in (a, b)
        ]
        notes += ["climbing" if rates[row] > 0 else "descending"] if rates[row] else []
        notes += ["turning"] if turning[row] else []
        notes += ["about to enter"] if entry_s[row] else []
        return notes or ["level flight"]

    return [
        Flight(identities[i], names[i], altitude[i], entry_s[i], fall if model else None, doing(i))
        for i, fall in zip(ranked.index.tolist(), ranked.tolist(), strict=True)
    ]


def weightiest(flights: list[Flight]) -> list[Flight]:
    """Of ranked flights, the few that are ringed on the radar."""
    return [f for f in flights[:TOP_FLIGHTS] if (f.contribution or 0) >= LEAST_CONTRIBUTION]
