"""Whether two different files hold the same picture."""

import io

import numpy as np
from PIL import Image

from odm.imaging.encoding import SIZE_PX
from odm.imaging.pictures import FORMATS, in_eight_bits, squashed, upright
from odm.imaging.png import ENCODING_KEY

_ROUNDING = 2  # of 255, by which versions of Pillow may differ in decoding and scaling


def same_pixels(one: bytes, other: bytes) -> bool:
    first, second = upright(one).convert("RGBA"), upright(other).convert("RGBA")
    return first.size == second.size and first.tobytes() == second.tobytes()


def is_small_copy(content: bytes) -> bool:
    """Whether it looks like what release 0.1.0 stored in place of an original."""
    with Image.open(io.BytesIO(content), formats=FORMATS) as image:
        return image.size == (SIZE_PX, SIZE_PX) and ENCODING_KEY in image.info


def is_small_copy_of(copy: bytes, original: bytes) -> bool:
    """That release squashed the original as it lay in the file, and dropped its transparency."""
    if not is_small_copy(copy) or is_small_copy(original):
        return False
    with Image.open(io.BytesIO(original), formats=FORMATS) as image:
        expected = squashed(in_eight_bits(image).convert("RGBA").convert("RGB"))
    difference = np.asarray(upright(copy).convert("RGB"), np.int16) - np.asarray(expected)
    return bool(np.abs(difference).max() <= _ROUNDING)
