"""Whether a sequence's scenes have times or only numbers, and all that follows from that.

A scene's place in its sequence is its **tick**: whole seconds since 1970, or an image's number.
"""

import re
from contextlib import suppress
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.times import DAY_S, parse_time, spoken, touches_day, utc

Ticks = NDArray[np.int64]

_CLOCK = re.compile(r"([01]?\d|2[0-3])(?:[:.H ]?([0-5]\d)(?::([0-5]\d))?)?Z?")


class Axis(Enum):
    """Its value names the tick in exports and in links."""

    TIME = "time"
    NUMBER = "index"

    @classmethod
    def of(cls, *, timed: bool) -> "Axis":
        return cls.TIME if timed else cls.NUMBER

    @property
    def timed(self) -> bool:
        return self is Axis.TIME

    @property
    def step(self) -> int:
        """The ticks from one scene to the next: a minute, or one image."""
        return 60 if self.timed else 1

    def day(self, tick: Any) -> Any:
        """Days count from 1970. Numbered images are all on day 0."""
        return tick // DAY_S * self.timed

    def within(self, ticks: Any, first_s: float, last_s: float) -> Any:
        """Whether ticks lie in a period with both its ends. No period leaves out a number."""
        return ((ticks >= first_s) & (ticks <= last_s)) | (not self.timed)

    def day_within(self, day: int, first_s: float, last_s: float) -> bool:
        return not self.timed or touches_day(first_s, last_s, day)

    def clocks(self, sectors: NDArray[Any]) -> NDArray[np.int64]:
        """Numbers that are equal for scenes whose ticks can be compared.

        Sectors with times share a clock, and aircraft. Each numbered sequence has its own.
        """
        return np.unique(sectors, return_inverse=True)[1] * (not self.timed)

    def spoken(self, tick: int) -> str:
        return spoken(tick) if self.timed else f"image {tick}"

    def brief(self, tick: int) -> str:
        return f"{utc(tick):%d %b %H:%M}" if self.timed else self.spoken(tick)

    def undated(self, tick: int) -> str:
        return spoken(tick).partition(" ")[2] if self.timed else f"Image {tick}"

    def span(self, first: int, last: int, *, dated: bool = True) -> str:
        if not self.timed:
            return self.spoken(first) if first == last else f"images {first}–{last}"
        start = self.spoken(first) if dated else self.undated(first)
        return start if first == last else start.replace(" UTC", f"–{utc(last):%H:%M} UTC")

    def written(self, ticks: Any) -> Any:
        """As files and links have them, which `parse` reads back."""
        ticks = np.asarray(ticks, np.int64)
        return np.datetime_as_string(ticks.astype("M8[s]"), timezone="UTC") if self.timed else ticks

    def parse(self, text: str) -> int:
        return parse_time(text) if self.timed else int(text)

    def typed(self, text: str, day: int) -> int:
        """What a person types for a scene: 14:20 or 1420 on this day, a full time, or a number."""
        text = text.strip().upper().removesuffix("UTC").strip()
        if not self.timed:
            if re.fullmatch(r"[0-9]{1,18}", text):
                return int(text)
            raise Refusal(f"'{text}' is not an image's number.")
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds = (int(part or 0) for part in clock.groups())
            return int(day) * DAY_S + 3600 * hours + 60 * minutes + seconds
        if re.match(r"[12]\d{3}-\d\d-\d\d", text):
            with suppress(Refusal):
                return parse_time(text)
        raise Refusal(f"'{text}' is not a time. Write it like 14:20, or 2018-08-01 14:20.")

    def plotted(self, ticks: Any) -> Any:
        """For Plotly. Times go as text, since it would show numbers in the browser's own zone."""
        times = np.multiply(ticks, 1000).astype(np.int64).astype("M8[ms]")
        return np.datetime_as_string(times, "auto") if self.timed else ticks
