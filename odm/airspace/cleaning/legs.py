"""Whether two reports lie on one flight's path, and how far their times are out of step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.cleaning.clock import Mask, Rows
from odm.airspace.frame import Floats
from odm.airspace.states import Integers

LONGEST_LAG_S = 900

_SLOWEST_NM_S = 0.01


@dataclass(frozen=True)
class Points:
    """Reports as arrays, with NaN for what is unknown. Vectors are north + i east."""

    time_ms: Integers
    latitude: Floats
    longitude: Floats
    altitude_ft: Floats
    velocity_nm_s: NDArray[np.complex128]
    climb_ft_s: Floats

    @classmethod
    def of(cls, reports: pd.DataFrame) -> "Points":
        time_ms, latitude, longitude, altitude, speed, track, rate = (
            reports[name].to_numpy()
            for name in (
                *("time_ms", "latitude", "longitude", "altitude"),
                *("groundspeed", "track", "vertical_rate"),
            )
        )
        altitude = np.where(np.isfinite(altitude), altitude, np.nan)
        velocity = np.maximum(speed / 3600, _SLOWEST_NM_S) * np.exp(1j * np.radians(track))
        return cls(time_ms, latitude, longitude, altitude, velocity, rate / 60)

    def chord_nm(self, start: Rows, end: Rows) -> NDArray[np.complex128]:
        return chord_nm(self.latitude, self.longitude, start, end)

    def leg(self, start: Rows, end: Rows) -> "Leg":
        chord = self.chord_nm(start, end)
        before, after = self.velocity_nm_s[start], self.velocity_nm_s[end]
        before = np.where(np.isnan(before), after, before)
        after = np.where(np.isnan(after), before, after)
        turn = np.angle(after * before.conj())
        speed = (abs(before) + abs(after)) / 2
        # In a steady turn, the chord points halfway between the tracks at its ends.
        aligned = chord * np.exp(-1j * (np.angle(before) + turn / 2))
        return Leg(
            elapsed_s=(self.time_ms[end] - self.time_ms[start]) / 1000,
            flown_s=aligned.real / np.sinc(turn / (2 * np.pi)) / speed,
            distance_nm=np.abs(chord),
            across_nm=abs(aligned.imag),
            speed_nm_s=speed,
            speed_change=abs(abs(after) - abs(before)) / speed,
            turn_rad=abs(turn),
            rise_ft=self.altitude_ft[end] - self.altitude_ft[start],
            climbs_ft_s=(self.climb_ft_s[start], self.climb_ft_s[end]),
        )


def chord_nm(latitude: Floats, longitude: Floats, start: Any, end: Any) -> NDArray[np.complex128]:
    """From rows to rows nearby, as north + i east."""
    east_deg = longitude[end] - longitude[start]
    east_deg -= 360 * np.round(east_deg / 360)
    middle = np.radians(latitude[start] + latitude[end]) / 2
    return 60 * (latitude[end] - latitude[start] + 1j * east_deg * np.cos(middle))


@dataclass(frozen=True)
class Leg:
    """The flight from one report to another, if they were of one aircraft."""

    elapsed_s: Floats  # by their stamps
    flown_s: Floats  # by their positions: negative where the second lies behind the first
    distance_nm: Floats
    across_nm: Floats
    speed_nm_s: Floats
    speed_change: Floats  # as a share of the speed
    turn_rad: Floats
    rise_ft: Floats
    climbs_ft_s: tuple[Floats, Floats]

    @property
    def lead_s(self) -> Floats:
        """How much earlier the second report was stamped than the first would have it."""
        return self.flown_s - self.elapsed_s

    def in_line(self, slack_nm: Floats | float) -> Mask:
        bend = 0.02 + self.turn_rad / 4  # a turn need not be steady
        return self.across_nm < slack_nm + bend * np.minimum(self.distance_nm, 8)

    def in_profile(self, slack_ft: Floats | float) -> Mask:
        """Whether the altitudes fit the vertical rates. An unknown altitude fits any."""
        before, after = self.climbs_ft_s
        climb = np.nan_to_num((np.where(np.isnan(before), after, before) + after) / 2)
        doubt_ft_s = np.nan_to_num(abs(after - before) / 2, nan=30) + 0.15 * abs(climb)
        astray_ft = abs(self.rise_ft - climb * self.flown_s)
        return ~(astray_ft > slack_ft + doubt_ft_s * np.minimum(abs(self.flown_s), 60))

    def on_one_path(self) -> Mask:
        """Whether one report is where the other's aircraft was or will be, and flies as it does."""
        alike = (self.turn_rad < 0.6) & (self.speed_change < 0.1)
        in_line = self.in_line(0.3 + 0.01 * self.distance_nm)
        return alike & in_line & self.in_profile(300) & (abs(self.flown_s) < LONGEST_LAG_S)
