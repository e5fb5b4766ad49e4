"""A display's habits, drawn at random."""

import colorsys
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from odm.airspace.frame import Floats
from odm.imaging.displays.pen import Lettering
from odm.imaging.displays.signs import Sign, random_sign

SYMBOLS = (
    *("square", "diamond", "circle", "plus", "cross", "triangle", "dart", "aeroplane"),
    *("square", "scribble", "scribble", "none"),
)
# Pillow's two fonts, and those that come with Matplotlib.
FONTS = (
    *("bitmap", "default", "default", "DejaVuSans", "DejaVuSansMono"),
    *("DejaVuSansMono-Bold", "DejaVuSans-Bold", "DejaVuSerif"),
)
_MORE_FONTS = (
    *("DejaVuSerif-Bold", "DejaVuSans-Oblique", "DejaVuSansMono-Oblique", "DejaVuSerif"),
    *("STIXGeneral", "STIXGeneralItalic", "STIXGeneralBolIta", "cmr10"),
)


@dataclass(frozen=True)
class Marks:
    """How one class of flights is drawn. Colours are RGB, from 0 to 255."""

    symbol: str
    filled: bool
    colour: Floats
    text: Floats
    trail: Floats
    vector: Floats
    lines: int  # of its label
    has_trail: bool
    has_vector: bool


@dataclass(frozen=True)
class Style:
    """Lengths are in pixels of the finished picture."""

    size: tuple[int, int]
    px_per_nm: float
    oversampling: float  # drawn this much larger, then shrunk
    jpeg_quality: int  # 0 for none
    ground: Floats
    own: Marks
    others: Marks | None  # flights outside the sector. None: they are not shown
    others_differ: bool
    radius: float
    pen: float
    font: str
    font_size: int
    leader: float  # from a symbol to its label
    leader_drawn: bool
    label_bearing: float | None  # None: each label its own
    label_box: str  # "", "outline" or "filled"
    trail_dots: int
    trail_s: float
    trail_joined: bool
    trail_radius: float
    trail_fades: bool
    vector_s: float
    vector_dots: int  # 0 for a line
    vector_fades: bool
    climb_sign: str  # "", "colour", "vector", or something in the label
    climb_colours: tuple[Floats, Floats]
    coded: bool  # the channels hold altitude, speed and the path ahead, as in the paper
    by_altitude: bool  # each flight has the hue of its level
    alert: Floats | None  # the colour of the odd flight that is selected or in conflict
    lettering: Lettering = field(default_factory=Lettering)
    own_sign: Sign | None = None  # what a `climb_sign` of "own" looks like
    letters_before_level: int = 0  # of the callsign, in a label of one line
    any_callsign: bool = False  # else one of a few, which are quicker to draw


def random_style(rng: np.random.Generator) -> Style:
    def chance(share: float) -> bool:
        return bool(rng.random() < share)

    def between(least: float, most: float) -> float:
        return float(least * (most / least) ** rng.random())

    def one_of(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    coded, light = chance(0.25), chance(0.3)
    shade = rng.uniform(0, 55) + rng.uniform(0, 20, 3) if chance(0.85) else rng.uniform(60, 100, 3)
    ground = (255 - shade * rng.uniform(0, 1.3) if light else shade) * (not coded or chance(0.2))
    light = ground.mean() > 127

    def ink() -> Floats:
        if light:
            return hue(rng.random(), rng.random(), rng.uniform(0, 0.6) * chance(0.7))
        return hue(rng.random(), rng.random() * chance(0.8), rng.uniform(0.75, 1))

    def dimmed(colour: Floats, share: float) -> Floats:
        return ground + share * (colour - ground)

    colour = ink()
    plain = chance(0.2)
    symbol = one_of("none", "none", "none", "circle", "square") if coded else one_of(*SYMBOLS[:-1])
    own = Marks(
        symbol,
        filled=chance(0.5),
        colour=colour,
        text=colour if chance(0.6) else dimmed(ink(), rng.uniform(0.75, 1)),
        trail=dimmed(colour if chance(0.7) else ink(), rng.uniform(0.3, 1)),
        vector=dimmed(colour if chance(0.7) else ink(), rng.uniform(0.5, 1)),
        lines=0 if plain or coded else one_of(1, 2, 2, 2, 3),
        has_trail=chance(0.9 if coded else 0.75) or symbol == "none",
        has_vector=chance(0.9 if coded else 0.75),
    )
    shown = one_of("hidden", "same", *["dimmed"] * 4)
    grey = np.full(3, 0.0 if light else 255.0)
    faint = dimmed(one_of(colour, grey, (grey + ink()) / 2), rng.uniform(0.2, 0.58))
    others = Marks(
        symbol if chance(0.75) or coded else one_of(*SYMBOLS[:-1]),
        filled=own.filled and chance(0.6),
        colour=faint,
        text=faint,
        trail=dimmed(faint, rng.uniform(0.5, 1)),
        vector=faint,
        lines=one_of(own.lines, own.lines, min(own.lines, 1), 0),
        has_trail=own.has_trail and chance(0.3 if coded else 0.7),
        has_vector=own.has_vector and (coded or chance(0.65)),
    )
    small = chance(0.75 if coded else 0.12)
    side = rng.integers(128, 300) if small else rng.integers(402, 560)
    font_size = int(between(6, 10) if small else between(8.5, 17))
    signs = ["arrow", "arrow", "chevron", "triangle", "letter", "letter", "line"] * bool(own.lines)
    return Style(
        size=(int(side), int(side * rng.uniform(0.65, 1))),
        px_per_nm=between(0.9, 2.6) if small else between(1.6, 5) * (font_size / 10) ** 0.8,
        oversampling=one_of(1, 1, 1, 1, 1.5, 2) if not small or chance(0.4) else 1,
        jpeg_quality=int(rng.integers(45, 96)) * chance(0.1 if coded else 0.3),
        ground=ground,
        own=own,
        others={"hidden": None, "same": own, "dimmed": others}[shown],
        others_differ=shown == "dimmed",
        radius=between(1, 3) if small else between(2, 4.5) * (font_size / 10) ** 0.7,
        pen=1 if small or chance(0.7) else 2,
        font=one_of(*FONTS),
        font_size=font_size,
        leader=between(0.4, 3) * font_size,
        leader_drawn=chance(0.55),
        label_bearing=one_of(None, None, -0.8, -0.6, 0.7, 0.0, rng.uniform(0, 2 * np.pi)),
        label_box=one_of(*[""] * 8, "outline", "filled"),
        trail_dots=int(rng.integers(3, 16 if coded else 9)),
        trail_s=between(40, 180),
        trail_joined=chance(0.25),
        trail_radius=0 if chance(0.8 if small else 0.3) else between(0.7, 2.2),
        trail_fades=chance(0.4),
        vector_s=between(60, 300) if coded else one_of(30, 60, 60, 60, 90, 120, 180),
        vector_dots=int(rng.integers(10, 40)) * chance(0.6 if coded else 0.05),
        vector_fades=chance(0.6 if coded else 0.1),
        climb_sign=one_of("", "vector", "vector", "vector")
        if coded
        else one_of("", "colour", "colour", "vector", *signs),
        climb_colours=(first := ink(), first if chance(0.5) else ink()),
        coded=coded,
        by_altitude=not coded and chance(0.12),
        alert=ink() if chance(0.25) and not coded else None,
    )


def signed_style(rng: np.random.Generator) -> Style:
    """One whose labels show a climb by a sign, which is often its own."""
    style = random_style(rng)
    while style.climb_sign not in ("arrow", "chevron", "triangle", "letter") or style.font_size < 8:
        style = random_style(rng)
    # Letters of every cut, so that none is taken for a sign.
    if rng.random() < 0.45 and style.climb_sign != "letter":
        style = replace(style, font=str(rng.choice(_MORE_FONTS)))
    if rng.random() < 0.6:
        width, weight = rng.choice([0.75, 0.85, 0.85, 1, 1.15]), rng.choice([0, 0.4, 0.8])
        style = replace(style, lettering=Lettering(float(width), float(weight)))
    if rng.random() < 0.55:
        style = replace(style, climb_sign="own", own_sign=random_sign(rng))
    return replace(style, letters_before_level=int(rng.choice([0, 3, 3, 7])), any_callsign=True)


def hue(angle: float, saturation: float, value: float) -> Floats:
    return 255 * np.array(colorsys.hsv_to_rgb(angle % 1, saturation, value))
