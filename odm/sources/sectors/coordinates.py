"""Latitudes and longitudes as people and aeronautical publications write them."""

import re

from odm.errors import Refusal
from odm.sources.files import quoted

_NUMBER = r"\d+(?:[.,]\d+)?"
_MARKS = r"""\s°º˚:'′’"″”"""
_ANGLE = re.compile(
    rf"([NSEW+-]?)\s*({_NUMBER}(?:[{_MARKS}-]+{_NUMBER}){{0,2}})[{_MARKS}]*([NSEW]?)"
)
_BODY = rf"\d[\d.,{_MARKS}-]*"
_LETTERED = (re.compile(rf"{_BODY}[NSEW]"), re.compile(rf"[NSEW]\s*{_BODY}"))
_EXAMPLE = (
    "Write one corner a line, latitude first: 46.5, 7.25 or 46°30'N 7°15'E or 463000N 0071500E."
)


def parse_angle(text: str, hemispheres: str) -> float | None:
    """Degrees from `-7.25`, `7°15'W` or `0071500W`. `hemispheres` is `NS` or `EW`."""
    match = _ANGLE.fullmatch(text.strip().upper().replace("−", "-"))
    if not match or (match[1] and match[3]):
        return None
    side = match[1] or match[3]
    if side not in ("", "+", "-", *hemispheres):
        return None
    parts = [part.replace(",", ".") for part in re.findall(_NUMBER, match[2])]
    if len(parts) == 1 and side.isalpha():
        parts = _unpacked(parts[0], 2 if hemispheres == "NS" else 3)
    values = [float(part) for part in parts]
    if any(value >= 60 for value in values[1:]) or any("." in part for part in parts[:-1]):
        return None
    degrees = sum(value / 60**place for place, value in enumerate(values))
    return -degrees if side in ("-", "S", "W") else degrees


def _unpacked(number: str, degree_digits: int) -> list[str]:
    """Split DDMM or DDMMSS. Any other number is plain degrees."""
    match = re.fullmatch(rf"(\d{{{degree_digits}}})(\d\d)?(\d\d(?:\.\d+)?)", number)
    return [part for part in match.groups() if part] if match else [number]


def parse_corners(text: str) -> list[tuple[float, float]]:
    """Typed corners as (longitude, latitude)."""
    corners = []
    for number, line in enumerate(text.upper().replace("−", "-").splitlines(), start=1):
        angles = _angles(line.strip(" \t,;"))
        if len(angles) % 2:
            raise Refusal(f"Line {number}, {quoted(line)}, is not a position. {_EXAMPLE}")
        for first, second in zip(angles[::2], angles[1::2], strict=True):
            if re.search("[EW]", first):
                first, second = second, first
            latitude, longitude = parse_angle(first, "NS"), parse_angle(second, "EW")
            if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 360:
                raise Refusal(f"Line {number}, {quoted(line)}, is not a position. {_EXAMPLE}")
            corners.append((longitude, latitude))
    return corners


def _angles(line: str) -> list[str]:
    if re.search("[NSEW]", line):
        pattern = _LETTERED[line[0] in "NSEW"]
        if pattern.sub("", line).strip(" \t,;/-–()"):
            return [line]
        return [angle.rstrip(" \t,-") for angle in pattern.findall(line)]
    line = re.sub(r"[()\[\]]", " ", line)
    if re.search("[°º˚]", line):
        return re.findall(rf"[+-]?{_NUMBER}\s*[°º˚](?:\s*{_NUMBER}\s*['′’\"″”]+)*", line)
    # A comma between digits is a decimal comma, unless points do that job or it stands alone.
    decimal_commas = "." not in line and re.search(r"[\s;/]", line.strip())
    angles = re.split(r",?[\s;/]+" if decimal_commas else r"[\s,;/]+", line.strip())
    # A row of numbers could be several corners, or one with minutes or decimal commas.
    if len(angles) > 2 and ";" not in line and not ("," in line and "." in line):
        return [line]
    return [angle for angle in angles if angle]
