"""From the bytes of a user's PNG or JPEG to the picture that people and models see."""

import io
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image

from odm.imaging.encoding import SIZE_PX
from odm.imaging.framing import Framing

FORMATS = ["PNG", "JPEG"]
MASK_COLOUR = (80, 80, 80)

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def upright(content: bytes) -> Image.Image:
    """In RGB or RGBA, turned as its EXIF says, and without any of the file's metadata."""
    with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
        opened.load()
    turn = None
    with suppress(Exception):  # broken metadata fails in many ways, and the pixels are sound
        turn = _TO_UPRIGHT.get(opened.getexif().get(ExifTags.Base.Orientation, 1))
    image = in_eight_bits(opened)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image.info = {}
    return image if turn is None else image.transpose(turn)


def in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour by itself, but would clip 16-bit grey."""
    if not image.mode.startswith("I"):
        return image
    values = np.asarray(image)
    grey = Image.fromarray((values >> 8).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def framed(content: bytes, framing: Framing) -> Image.Image:
    """In RGB and at its own size: on its background, masked and cropped."""
    image = upright(content)
    if image.mode == "RGBA":
        marks, image = image, Image.new("RGB", image.size, (framing.background or 0,) * 3)
        image.paste(marks, mask=marks)
    for mask in framing.masks:
        image.paste(MASK_COLOUR, mask.pixels(image.size))
    return image.crop(framing.crop.pixels(image.size)) if framing.crop else image


def squashed(image: Image.Image) -> Image.Image:
    """To the square that the small network and GoogLeNet take."""
    return image.resize((SIZE_PX, SIZE_PX), Image.Resampling.BILINEAR)
