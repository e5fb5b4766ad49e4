"""The faults of ordinary surveillance, put into simulated traffic."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from odm.airspace.cleaning import clean
from odm.airspace.coverage import deaf, in_range, watched
from odm.airspace.flights import Conditions, Route, fly
from odm.airspace.frame import advance
from odm.airspace.states import states_at
from odm.airspace.tracks import ON_GROUND
from tests.traffic import NOON_S, square

LENGTH_S = 1500
MINUTES_S = NOON_S + np.arange(120, LENGTH_S, 60)
FAULTS = ("late", "clock", "shared", "placeholder", "flag", "twin", "deaf")


def flown(random, flights):
    """A sector anywhere, and the reports of every second of flights that turn and change level."""
    low = random.random() < 0.3
    floor_ft, ceiling_ft = (4_000, 20_000) if low else (25_000, 45_000)
    sector = square(random.uniform(-65, 70), random.uniform(-178, 178), floor_ft, ceiling_ft)
    routes = []
    for _ in range(5):
        way = np.array([-170, -90, -30, 30, 90, 170]) + 1j * random.uniform(-35, 35, 6)
        way *= np.exp(2j * np.pi * random.random())
        waypoints = np.column_stack([way.real, way.imag])
        routes.append(Route(waypoints, 1, floor_ft + 2000, ceiling_ft - 3000, 0.5, 0.5))
    starts_s = np.sort(NOON_S + random.uniform(-2400, 600, flights))
    reports = fly(random, sector.frame, routes, starts_s, Conditions((20, 0), 5, 1, 1))
    return sector, reports[
        reports["time_ms"].between(1000 * (NOON_S - 900), 1000 * (NOON_S + 3300))
    ]


def heard_by(truth, random, interval_s, lag_s=0.0, jitter_s=0.0, missed=0.0, in_step=True):
    """One source's reports: every `interval_s`, stamped `lag_s` late."""
    flight = pd.factorize(truth["icao24"])[0]
    phase = random.integers(0, interval_s, flight.max() + 1)[flight * (not in_step)]
    due = (truth["time_ms"] // 1000 + phase) % interval_s == 0
    reports = truth[due & (random.random(len(truth)) >= missed)]
    late_ms = 1000 * (lag_s + random.uniform(-jitter_s, jitter_s, len(reports)))
    return reports.assign(time_ms=reports["time_ms"] + late_ms.astype(np.int64))


def twins_of(reports, random, name, lag_s=0.0):
    """The same flights as another sensor measures them."""
    size = len(reports)
    latitude, longitude = advance(
        reports["latitude"], reports["longitude"], random.uniform(0, 360), random.uniform(0, 0.12)
    )
    return reports.assign(
        time_ms=reports["time_ms"] + round(1000 * lag_s),
        icao24=reports["icao24"].map(name),
        latitude=latitude,
        longitude=longitude,
        altitude=reports["altitude"].round(-2) + random.choice([-100, 0, 100]),
        groundspeed=reports["groundspeed"] + random.normal(0, 4, size),
        track=(reports["track"] + random.normal(0, 1, size)) % 360,
        vertical_rate=np.nan,
    )


@dataclass
class Trial:
    sector: object
    flown: pd.DataFrame
    truth: pd.DataFrame  # what the right source heard of that, with no fault
    reports: pd.DataFrame
    deaf_s: float = np.inf
    about: dict = field(default_factory=dict)

    def counts(self, reports):
        states = states_at(reports, MINUTES_S)
        inside = self.sector.contains(states["latitude"], states["longitude"], states["altitude"])
        return states["time_s"][inside].value_counts().reindex(MINUTES_S, fill_value=0).to_numpy()

    def errors(self):
        """Of the count in each minute, and NaN where it has no data."""
        cleaned = clean(self.reports)[0]
        alive_s = MINUTES_S[self.deaf_s + 60 <= MINUTES_S]
        alive_s = alive_s[~deaf(cleaned[in_range(cleaned, self.sector)], self.sector, alive_s)]
        seen = watched(cleaned, alive_s, self.sector, MINUTES_S)
        counts = self.counts(cleaned)
        # Another source may well supply a flight that the right one missed.
        least, most = np.sort([self.counts(self.truth), self.counts(self.flown)], axis=0)
        return np.where(seen, counts - counts.clip(least, most), np.nan)


def trial(seed, faults, flights=25, lacking=(), length_s=LENGTH_S):
    """Random traffic with some of `FAULTS`, and without the columns that it is `lacking`."""
    random = np.random.default_rng(seed)
    sector, flown_reports = flown(random, flights)
    interval_s = int(random.choice([2, 4, 5, 10, 20]))
    style = {"missed": random.choice([0, 0.03]), "in_step": random.random() < 0.5}
    about = {"interval_s": interval_s, **style}
    truth = heard_by(flown_reports, random, interval_s, **style)
    addresses = random.permutation(truth["icao24"].unique().tolist())
    sources = [truth]

    def some(reports, share):
        return reports["icao24"].isin(addresses[random.random(len(addresses)) < share])

    for fault in sorted({"late", "clock"} & set(faults)):
        lag_s = np.exp(random.uniform(np.log(4), np.log(600)))
        lag_s *= 1 if fault == "late" else random.choice([-1, 1])
        jitter_s = random.choice([0, 0, 2, 6])
        # Something must show which source is wrong: it is the lesser, or as large and late, or
        # the larger, late and jittery.
        factor = random.choice(
            [1.5, 3] + [1] * int(lag_s > 0) + [0.5] * int(min(lag_s, jitter_s) > 0)
        )
        about[fault] = (round(lag_s), jitter_s, factor)
        other = flown_reports[some(flown_reports, random.choice([0.6, 1]))]
        every_s = int(np.ceil(interval_s * factor))
        sources.append(heard_by(other, random, every_s, lag_s, jitter_s, **style))
    reports = pd.concat(sources, ignore_index=True)

    twins = reports[:0]
    if "twin" in faults:
        name = random.choice(["~{}", "track {} of 25/100"]).format
        twins = heard_by(flown_reports[some(flown_reports, 0.5)], random, random.choice([4, 12]))
        twins = twins_of(twins, random, name, lag_s=random.uniform(0, 3))
        twins = twins.assign(callsign="") if random.random() < 0.6 else twins
    if "flag" in faults:
        about["flag_s"] = period_s = random.choice([25, 60, 110])
        phase = (reports["time_ms"] // 1000 - NOON_S) // period_s % 2 == 1
        fast = reports["groundspeed"] > 240
        reports.loc[some(reports, 0.4) & phase & fast, "altitude"] = ON_GROUND
    aliases = dict(zip(addresses[:4], addresses[4:8], strict=True)) if "shared" in faults else {}
    aliases |= dict.fromkeys(addresses[8:14], "000000") if "placeholder" in faults else {}
    reports = pd.concat([reports.replace({"icao24": aliases}), twins], ignore_index=True)

    reports = reports.assign(**{name: "" if name == "callsign" else np.nan for name in lacking})
    deaf_s = NOON_S + random.uniform(900, LENGTH_S) if "deaf" in faults else np.inf
    recorded = reports["time_ms"].between(1000 * NOON_S, 1000 * min(deaf_s, NOON_S + length_s))
    return Trial(sector, flown_reports, truth, reports[recorded], deaf_s, about)
