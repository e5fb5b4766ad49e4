"""Pictures on their way to a browser: encoded afresh, so that only their pixels get there."""

import base64
import io
from typing import TypedDict

from PIL import Image


class Shown(TypedDict):
    src: str  # a data URL
    width: int
    height: int


def for_screen(image: Image.Image, longest_px: int, budget_bytes: int) -> Shown:
    """Without loss if that fits the budget, else as the best JPEG that does, or nearly."""
    if (scale := longest_px / max(image.size)) < 1:
        width, height = (max(round(side * scale), 1) for side in image.size)
        image = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=2)
    kind, content = "png", _saved(image, "PNG", compress_level=2)
    for quality in (95, 85, 70):
        if len(content) <= budget_bytes:
            break
        # Colour is kept at full resolution, or thin coloured lines would smear.
        if len(lossy := _saved(image, "JPEG", quality=quality, subsampling=0)) < len(content):
            kind, content = "jpeg", lossy
    src = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return Shown(src=src, width=image.width, height=image.height)


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()
