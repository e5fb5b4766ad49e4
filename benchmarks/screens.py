"""The Swiss day as screenshots of four made-up radar displays that pretraining has not seen.

They share no code with `odm.imaging.displays`, and their fonts and symbols do not occur there.
Settings were chosen on `tower`, `centre` and `ocean`. `upper` is for the final figures alone.
"""

from pathlib import Path

import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from odm.times import utc

STYLES = {
    "tower": {
        "size": (640, 400),
        "font": ("cmtt10", 11),
        "ground": (206, 212, 204),
        "sector": (228, 231, 224),
        "own": (10, 30, 90),
        "other": (140, 146, 150),
        "vector_s": 90,
        "format": "png",
    },
    "centre": {
        "size": (800, 560),
        "font": ("cmss10", 13),
        "ground": (38, 41, 47),
        "sector": (24, 26, 30),
        "own": (190, 245, 200),
        "other": (104, 110, 120),
        "vector_s": 60,
        "format": "jpg",
    },
    "ocean": {
        "size": (720, 480),
        "font": ("STIXGeneralBol", 12),
        "ground": (4, 18, 44),
        "sector": (10, 32, 66),
        "own": (255, 225, 140),
        "other": (70, 100, 140),
        "vector_s": 120,
        "format": "png",
    },
    "upper": {
        "size": (680, 440),
        "font": ("cmb10", 12),
        "ground": (52, 54, 44),
        "sector": (34, 36, 30),
        "own": (235, 240, 250),
        "other": (96, 132, 128),
        "vector_s": 60,
        "format": "png",
    },
}


def draw_day(name: str, scenes, states, folder: Path) -> None:
    """A picture for each of one sector's scenes. `states` are at every 20 s."""
    style, sector = STYLES[name], scenes.sector
    width, height = style["size"]
    west, south, east, north = sector.frame.outline.bounds
    scale = min(width / (east - west + 50), height / (north - south + 40))

    def place(x_nm, y_nm):
        x, y = x_nm - (west + east) / 2, y_nm - (south + north) / 2
        return width / 2 + scale * x, height / 2 - scale * y

    face, size = style["font"]
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"{face}.ttf"), size)
    blank = Image.new("RGB", style["size"], style["ground"])
    pen = ImageDraw.Draw(blank)
    ring = np.column_stack(place(*shapely.get_coordinates(sector.frame.outline).T))
    pen.polygon(ring.ravel().tolist(), style["sector"], style["other"], 2)
    for x in range(0, width, 80):
        pen.line([x, 0, x, height], tuple(np.add(style["ground"], -12)))

    states = states[states["altitude"].between(sector.floor_ft - 2000, sector.ceiling_ft + 2000)]
    where = states["latitude"].to_numpy(), states["longitude"].to_numpy()
    x, y = place(*sector.frame.to_xy(*where))
    states = states.assign(x=x, y=y, inside=sector.contains(*where, states["altitude"].to_numpy()))
    states = states[(x > -30) & (x < width + 30) & (y > -30) & (y < height + 30)]
    at = {time_s: list(own.itertuples()) for time_s, own in states.groupby("time_s")}
    folder.mkdir(parents=True)
    for time_s in scenes.times_s.tolist():
        picture = blank.copy()
        pen, now = ImageDraw.Draw(picture), sorted(at.get(time_s, []), key=lambda f: f.inside)
        colours = {flight.icao24: style["own" if flight.inside else "other"] for flight in now}
        for past in (flight for ago in (20, 40, 60, 80) for flight in at.get(time_s - ago, [])):
            if past.icao24 in colours:
                pen.line([past.x - 1, past.y, past.x + 1, past.y], colours[past.icao24])
        for flight in now:
            _flight(name, pen, font, flight, colours[flight.icao24], scale)
        pen.text((6, 4), f"{utc(time_s):%H:%M:%S}", style["own"], font)
        picture.save(folder / f"{utc(time_s):%Y-%m-%dT%H-%M-%SZ}.{style['format']}", quality=85)


def _flight(name, pen, font, flight, colour, scale):
    x, y, course = round(flight.x), round(flight.y), np.radians(flight.track)
    reach = np.nan_to_num(flight.groundspeed * STYLES[name]["vector_s"] / 3600 * scale)
    pen.line([x, y, x + reach * np.sin(course), y - reach * np.cos(course)], colour)
    level = f"{flight.altitude / 100:.0f}"
    climb = np.sign(flight.vertical_rate) * (abs(flight.vertical_rate) > 300)
    if name == "tower":  # an hourglass, and a chevron before the level
        pen.line([x - 3, y - 3, x + 3, y - 3, x - 3, y + 3, x + 3, y + 3, x - 3, y - 3], colour)
        pen.text((x + 8, y - 22), flight.callsign or flight.icao24, colour, font)
        pen.text((x + 17, y - 11), level, colour, font)
        if climb:
            tip, base = y - 7 - 3 * climb, y - 7 + 3 * climb
            pen.line([x + 8, base, x + 11, tip, x + 14, base], colour, 2)
        return
    if name == "ocean":  # a pentagon, with a label of one line to its left and a hollow arrowhead
        pen.regular_polygon((x, y, 4), 5, fill=colour)
        words = f"{(flight.callsign or flight.icao24)[:3]} {level}" if flight.inside else level
        pen.text((x - 18, y + 14), words, colour, font, anchor="rm")
        if climb:
            base, tip = y + 14 + 4 * climb, y + 14 - 4 * climb
            pen.polygon([x - 16, base, x - 8, base, x - 12, tip], outline=colour)
        return
    if name == "upper":  # a star, with a label below it and a slanting arrow that has a solid head
        star = np.resize([5, 2], 10) * np.exp(2j * np.pi * (np.arange(10) / 10 - 0.25))
        pen.polygon([(x + point.real, y + point.imag) for point in star], colour)
        pen.text((x - 12, y + 8), level, colour, font)
        if flight.inside:
            pen.text((x - 12, y + 20), flight.callsign or flight.icao24, colour, font)
        if climb:
            tail, tip = y + 13 + 4 * climb, y + 13 - 4 * climb
            pen.line([x + 11, tail, x + 19, tip], colour)
            pen.polygon([x + 19, tip, x + 15, tip, x + 19, tip + 4 * climb], colour)
        return
    # A hexagon with a dot. Other sectors' flights show their level alone.
    pen.regular_polygon((x, y, 5), 6, outline=colour)
    pen.point((x, y), colour)
    pen.line([x + 4, y + 4, x + 12, y + 12], colour)
    if flight.inside:
        pen.text((x + 14, y + 20), flight.callsign or flight.icao24, colour, font)
    pen.text((x + 14, y + 7), level, colour, font)
    if climb:
        shaft, tip = x + 39, y + 13 - 5 * climb
        pen.line([shaft, y + 8, shaft, y + 18], colour)
        pen.line([shaft - 3, tip + 3 * climb, shaft, tip, shaft + 3, tip + 3 * climb], colour)
