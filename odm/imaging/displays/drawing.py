"""One display: its map, and pictures of traffic on it with the truth about each flight."""

import io
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from odm.imaging.displays.pen import Pen
from odm.imaging.displays.styles import FONTS, Marks, Style, hue

Pixels = NDArray[np.uint8]
Points = NDArray[np.complex128]

# They end in every letter, or a V or a Y would be taken for an arrow.
_CALLSIGNS = [
    f"{ascii_uppercase[n % 26]}{ascii_uppercase[n * 7 % 25]}{ascii_uppercase[n * 11 % 23]}{number}"
    for n, letter in enumerate(2 * ascii_uppercase + "VYTAI" * 2)
    for number in (
        f"{n * 37 % 99}{letter}",
        f"{n % 9}{ascii_uppercase[n * 5 % 26]}{letter}",
        n * 53,
    )
]


@dataclass(frozen=True)
class Truth:
    """A row for each flight that is drawn."""

    at: Points
    own: NDArray[np.bool_]  # drawn as the sector's flights are
    sign_at: Points  # where its climb or descent is shown. NaN if it is not
    ahead: Points  # its direction, of unit length


class Display:
    """`outline` and the flights' column `at` are in NM: x to the east, y to the south."""

    def __init__(self, style: Style, outline: Points, rng: np.random.Generator) -> None:
        self.style, self._rng = style, rng
        self._turn = np.exp(2j * np.pi * rng.random())
        # The simulator's sectors are small and crowded beside many real ones.
        self._px_per_nm = style.px_per_nm * rng.uniform(1.1, 1.9)
        self._corner = complex(*style.size)
        self._middle = outline.mean() + 0.4 * rng.random() * (rng.choice(outline) - outline.mean())
        half = rng.uniform(0.5, 1.4, 3) * np.exp(2j * np.pi * rng.random(3))
        self._scribble, self._sign_first = np.append(half, -half), rng.random() < 0.25
        self._level_first = style.climb_sign != "line" and rng.random() < 0.35
        self._sign_size, self._sign_gap, self._barb = rng.uniform([0.8, 0.3, 0.6], [1.3, 0.9, 1.1])
        self._channels = rng.permutation(3)
        # How a coded style draws its paths: their brightness, and whether they add up.
        self._glow, self._climb_glow = rng.uniform(40, 130), rng.uniform(1.6, 3)
        self._adds, self._others_dim = rng.random() < 0.6, rng.choice([1, rng.uniform(0.3, 0.6)])
        self._sign_colour = style.climb_colours[0] if rng.random() < 0.25 else None
        self._letters = [("^", "v"), ("+", "-"), ("↑", "↓"), ("↑", "↓"), ("▲", "▼")][
            rng.integers(5 if style.font.startswith("DejaVu") else 2)
        ]
        self._level_mark, self._digits = rng.choice(["", "", "=", " -"]), rng.integers(3)
        self._coloured = rng.choice(["all", "all", "symbol", "text"])
        self._prefix = rng.choice(["", "", "F", "FL"])
        self._distractions = (rng.random(4) < [0.4, 0.08, 0.08, 0.1]) & (not style.coded)
        size_px = round(style.font_size * 3 ** rng.random())
        self._clock = self._anywhere(1)[0] * 0.9, str(rng.choice(FONTS)), size_px
        self._clock_face = str(rng.choice(["#", "##", "#:##", "##:##", "##:##:##", "#-## ##:#"]))
        size = (round(side * style.oversampling) for side in style.size)
        self._map = Image.new("RGB", tuple(size), tuple(style.ground.astype(int)))  # type: ignore[arg-type]
        if not style.coded or rng.random() < 0.3:
            self._draw_map(self._pen(self._map), self._place(outline))

    def empty(self) -> Pixels:
        """A median has some time on its clock, so that only parts of the digits differ from it."""
        canvas = self._map.copy()
        if self._distractions[0] and self._rng.random() < 0.7:
            self._draw_clock(self._pen(canvas))
        return self._finished(canvas)

    def picture(self, flights: pd.DataFrame) -> tuple[Pixels, Truth]:
        """`flights` also has course, turn_deg, groundspeed, altitude, climb (-1, 0, 1), inside."""
        style, canvas = self.style, self._map.copy()
        pen, at = self._pen(canvas), self._place(flights["at"].to_numpy())
        self._distract(pen)
        within = np.abs(at.real - self._corner.real / 2) < self._corner.real / 2 + 25
        within &= np.abs(at.imag - self._corner.imag / 2) < self._corner.imag / 2 + 25
        shown = within & (flights["inside"].to_numpy() | (style.others is not None))
        flights = flights.assign(at=at, ahead=-1j * np.exp(1j * flights["course"]) * self._turn)
        flights = flights[shown].sort_values("inside", kind="stable")
        own = flights["inside"].to_numpy() | (not style.others_differ)
        paths = np.zeros((canvas.height, canvas.width), np.float32) if style.coded else None
        signs = [
            self._draw_flight(pen, flight, mine, paths)
            for flight, mine in zip(flights.itertuples(), own, strict=True)
        ]
        if paths is not None:
            pixels = np.array(canvas)
            pixels[:, :, self._channels[2]] = (pixels[:, :, self._channels[2]] + paths).clip(0, 255)
            canvas = Image.fromarray(pixels)
        at, ahead = (flights[name].to_numpy(complex) for name in ("at", "ahead"))
        return self._finished(canvas), Truth(at, own, np.array(signs, complex), ahead)

    def _pen(self, canvas: Image.Image) -> Pen:
        style = self.style
        return Pen(canvas, style.oversampling, style.pen, self._scribble, style.lettering)

    def _callsign(self) -> str:
        callsign = _CALLSIGNS[self._rng.integers(len(_CALLSIGNS))]
        if not self.style.any_callsign:
            return callsign
        return "".join(self._rng.choice([*ascii_uppercase, *"AAAVVYX"], 3)) + callsign[3:]

    def _place(self, points_nm: Points) -> Points:
        return (points_nm - self._middle) * self._turn * self._px_per_nm + self._corner / 2

    def _anywhere(self, count: int) -> Points:
        return self._rng.random((count, 2)) * self.style.size @ np.array([1, 1j])

    def _faint(self, most: float) -> Any:
        ground, rng = self.style.ground, self._rng
        tint = (255 * (ground.mean() < 127) - ground) * rng.uniform(0.5, 1, 3)
        return ground + rng.uniform(0.2, 1) * most * tint

    def _draw_map(self, pen: Pen, outline: Points) -> None:
        rng, style = self._rng, self.style
        for area in [self._anywhere(5), outline]:
            if rng.random() < 0.4:
                pen.polygon(area, self._faint(0.15), filled=True)
        colour = self._faint(0.4)
        for _ in range(rng.integers(8)):
            pen.line(self._anywhere(3), colour)
        for ring in range(rng.choice([0, 0, 5])):
            pen.circle(self._corner / 2, (ring + 1) * 20 * style.px_per_nm, colour, filled=False)
        for fix in self._anywhere(rng.choice([0, 8])):
            pen.symbol("triangle", fix, style.radius, 1, colour, filled=False)
            pen.text(fix + 5, "LOMAR", style.font, style.font_size, colour)
        pen.polygon(outline, self._faint(0.8), filled=False)

    def _distract(self, pen: Pen) -> None:
        """What changes on a screen without being traffic: a clock, a list, weather, a pointer."""
        rng, style = self._rng, self.style
        clock, listed, weather, pointer = self._distractions
        if weather:
            colour = self._faint(0.3)
            for at in self._anywhere(1) + rng.normal(0, 20, (6, 2)) @ np.array([1, 1j]):
                pen.circle(at, rng.uniform(4, 22), colour)
        if clock:
            self._draw_clock(pen)
        font, at = rng.choice(FONTS), self._anywhere(1)[0]
        for line in range(rng.integers(4, 10) * listed):
            where = at.imag * 1j + 4 + 1.3j * line * style.font_size
            pen.text(where, rng.choice(_CALLSIGNS), font, style.font_size, style.own.text)
        if pointer:
            pen.line(self._anywhere(2), self._faint(0.8))

    def _draw_clock(self, pen: Pen) -> None:
        at, font, size_px = self._clock
        for place in self._clock_face:
            shown = place.replace("#", str(self._rng.integers(10)))
            at += pen.text(at, shown, font, size_px, self.style.own.text)

    def _draw_flight(self, pen: Pen, flight: Any, own: bool, paths: Any) -> complex:
        """Returns where its climb or descent shows."""
        style = self.style
        marks = style.own if own else style.others
        assert marks
        sign = style.climb_sign if flight.climb else ""
        colour, text, trail, vector = self._colours(flight, marks, own, sign)
        px_per_s = flight.groundspeed / 3600 * style.px_per_nm
        if marks.has_trail:
            ago = np.linspace(0, 1, style.trail_dots + 1)
            bend = np.exp(-0.5j * np.radians(flight.turn_deg) * ago * style.trail_s / 60)
            past = flight.at - flight.ahead * bend * px_per_s * style.trail_s * ago
            for step in range(style.trail_dots, -1, -1):
                faded = trail + (style.ground - trail) * 0.75 * ago[step] * style.trail_fades
                if style.trail_joined:
                    pen.line(past[step : step + 2], faded)
                else:
                    pen.circle(past[step], style.trail_radius, faded)
        reach = flight.ahead * px_per_s * style.vector_s
        if marks.has_vector and paths is not None:
            glow = self._glow * (self._climb_glow if sign else 1) * (1 if own else self._others_dim)
            self._glow_along(paths, flight.at, reach, glow)
        elif marks.has_vector and style.vector_dots:
            for share in np.linspace(0, 1, style.vector_dots // 4):
                pen.circle(flight.at + share * reach, style.trail_radius, vector)
        elif marks.has_vector:
            pen.line([flight.at, flight.at + reach], vector)
        pen.symbol(marks.symbol, flight.at, style.radius, flight.ahead, colour, filled=marks.filled)
        labelled = self._label(pen, flight, marks, text, sign) if marks.lines else np.nan
        on_symbol = sign == "colour" or (sign == "vector" and marks.has_vector)
        return complex(flight.at if on_symbol else labelled)

    def _colours(self, flight: Any, marks: Marks, own: bool, sign: str) -> list[Any]:
        """Of the symbol, the text, the trail and the vector."""
        style = self.style
        colours = [marks.colour, marks.text, marks.trail, marks.vector]
        if style.coded:
            coded = np.zeros(3)
            coded[self._channels[:2]] = 60 + flight.altitude / 240, 20 + flight.groundspeed / 2.6
            return [coded * (1 if own else 0.4)] * 4
        if not own:
            return colours
        if style.by_altitude:
            level = hue(flight.altitude / 14_000, 0.8, 1 if style.ground.mean() < 127 else 0.6)
            colours = [level, marks.text, level, level]
        if style.alert is not None and self._rng.random() < 0.1:
            colours[:2] = style.alert, style.alert
        parts = {"all": (0, 1, 2, 3), "symbol": (0, 3), "text": (1,) if marks.lines else (0,)}
        for part in {"colour": parts[self._coloured], "vector": (3,)}.get(sign, ()):
            colours[part] = style.climb_colours[flight.climb > 0]
        return colours

    def _glow_along(self, paths: Any, at: complex, reach: complex, glow: float) -> None:
        style = self.style
        shares = np.linspace(0, 1, style.vector_dots or int(abs(reach) * style.oversampling) + 2)
        points = (at + shares * reach) * style.oversampling
        row, column = np.floor([points.imag, points.real]).astype(int)
        on = (row >= 0) & (row < paths.shape[0]) & (column >= 0) & (column < paths.shape[1])
        values = glow * (1 - 0.8 * shares * style.vector_fades)
        (np.add if self._adds else np.maximum).at(paths, (row[on], column[on]), values[on])

    def _label(self, pen: Pen, flight: Any, marks: Marks, colour: Any, sign: str) -> complex:
        style, rng, size = self.style, self._rng, self.style.font_size
        bearing = (
            np.pi / 4 * rng.integers(8) if style.label_bearing is None else style.label_bearing
        )
        way, width, height = np.exp(1j * bearing), 4.5 * size, 1.15 * size * marks.lines
        anchor = flight.at + (style.radius + style.leader) * way
        corner = anchor - width * (way.real < -0.3) - 1j * height * (1 - np.sign(way.imag)) / 2
        if style.leader_drawn:
            pen.line([flight.at + style.radius * way, anchor], marks.trail)
        if style.label_box:
            box = corner - 2 + np.array([0, width + 4, width + 4 + 1j * height, 1j * height]) + 1j
            filled = style.label_box == "filled"
            pen.polygon(box, (colour + 5 * style.ground) / 6 if filled else colour, filled=filled)

        def write(at: complex, words: str, ink: Any = colour) -> complex:
            return at + pen.text(at, words, style.font, size, ink)

        below = corner + 1.15j * size * (marks.lines > 1)
        named = None  # where the callsign ends
        if marks.lines > 1:
            named = write(below if self._level_first else corner, self._callsign())
        corner = corner if self._level_first else below
        if marks.lines == 1 and (letters := style.letters_before_level):
            start = corner - 0.6 * size * letters * (way.real < -0.3)
            corner = write(start, self._callsign()[:letters]) + 0.35 * size
        level = rng.integers(80, 420) if rng.random() < 0.3 else rng.integers(8, 42) * 10
        end = write(corner + size * self._sign_first, self._prefix + f"{level:03}")
        ink = colour if self._sign_colour is None or marks is not style.own else self._sign_colour
        slot = corner if self._sign_first else end
        sign_at = slot + size * ((0.4 if self._sign_first else self._sign_gap) + 0.6j)
        up = -1j * flight.climb * size * self._sign_size
        if sign == "own" and style.own_sign:
            if style.own_sign.after_callsign and named:
                sign_at = named + size * (self._sign_gap + 0.6j)
            style.own_sign.draw(pen, sign_at, size, flight.climb, ink)
        elif sign == "arrow":
            tip = sign_at + 0.4 * up
            pen.line([tip - 0.8 * up, tip], ink)
            pen.line(
                tip - 0.3 * up * (np.array([1, 0, 1]) + self._barb * np.array([1j, 0, -1j])), ink
            )
        elif sign == "chevron":
            pen.line(sign_at + up * np.array([-0.2 + 0.3j, 0.25, -0.2 - 0.3j]), ink)
        elif sign == "triangle":
            pen.polygon(sign_at + up * np.array([0.3, -0.3 + 0.3j, -0.3 - 0.3j]), ink, filled=True)
        elif sign == "letter":
            write(slot + 1, self._letters[flight.climb < 0], ink)
        elif sign == "line":
            sign_at = corner + size * (1 + 1.75j)
            write(corner + 1.15j * size, rng.choice(["+12", "-20", "+08", "-15"]), ink)
        elif self._level_mark and self._letters[1] != "-":
            write(slot, self._level_mark)
        if self._digits:
            speed = rng.integers(38, 50)
            write(
                end + size * (0.5 + self._sign_gap),
                f"{speed}" if self._digits == 1 else f"{speed}5",
            )
        if marks.lines > 2:
            write(
                below + (2.3j if sign == "line" else 1.15j) * size, rng.choice(["A320", "B738 M"])
            )
        return complex(np.nan) if sign in ("", "colour", "vector") else sign_at

    def _finished(self, canvas: Image.Image) -> Pixels:
        picture = canvas.resize(self.style.size, Image.Resampling.BILINEAR)
        if self.style.jpeg_quality:
            picture.save(content := io.BytesIO(), "JPEG", quality=self.style.jpeg_quality)
            picture = Image.open(content)
        return np.asarray(picture)
