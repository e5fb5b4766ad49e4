"""Scene images as PNG files that remember their encoding."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

ENCODING_KEY = "odm-encoding"
ORIGIN_KEY = "odm-origin"  # on an exported image: the stored file that it was made from
FOREIGN = "foreign"  # the encoding of images that do not name one


def to_png(pixels: NDArray[np.uint8], encoding: str, origin: str | None = None) -> bytes:
    text = PngImagePlugin.PngInfo()
    text.add_text(ENCODING_KEY, encoding)
    if origin:
        text.add_text(ORIGIN_KEY, origin)
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", pnginfo=text)
    return content.getvalue()
