"""What is kept of a sequence's images, for everything that shows them or learns from them."""

import math
import re
from dataclasses import astuple, dataclass
from typing import Any

from odm.errors import Refusal

_SLACK = 1e-6  # of a pixel, so that an edge given in pixels comes back as the same pixel


@dataclass(frozen=True)
class Box:
    """In shares of the whole upright image, so that it also fits a copy of another size."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise Refusal("A box must lie within the image, and have a width and a height.")

    @classmethod
    def parse(cls, text: str, size: tuple[int, int]) -> "Box":
        """From `left,top,right,bottom`, each in pixels of an image of this size or in per cent."""
        edges = [re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(%?)\s*", edge) for edge in text.split(",")]
        shares = [
            float(edge[1]) / (100 if edge[2] else pixels)
            for edge, pixels in zip(edges, size * 2, strict=False)
            if edge
        ]
        if not len(edges) == len(shares) == 4:
            raise Refusal(
                f"'{text}' is not a box. Give its left, top, right and bottom edge from the top "
                "left corner, like 520,0,640,24 in pixels or 80%,0,100%,6%."
            )
        try:
            return cls(*shares)
        except Refusal as refusal:
            raise Refusal(
                f"{text}: {refusal} Its numbers are the left, top, right and bottom edge, "
                f"and the image has {size[0]} × {size[1]} pixels."
            ) from None

    def pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, around every pixel that the box touches."""
        width, height = size
        left = min(math.floor(self.left * width + _SLACK), width - 1)
        top = min(math.floor(self.top * height + _SLACK), height - 1)
        right = max(math.ceil(self.right * width - _SLACK), left + 1)
        bottom = max(math.ceil(self.bottom * height - _SLACK), top + 1)
        return left, top, right, bottom


@dataclass(frozen=True)
class Framing:
    crop: Box | None = None
    masks: tuple[Box, ...] = ()
    background: int | None = None  # the grey under transparent images, once one has had marks

    def to_json(self) -> dict[str, Any]:
        return {
            "crop": self.crop and astuple(self.crop),
            "masks": [astuple(mask) for mask in self.masks],
            "background": self.background,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Framing":
        crop, masks = stored["crop"], tuple(Box(*mask) for mask in stored["masks"])
        return cls(Box(*crop) if crop else None, masks, stored["background"])


UNFRAMED = Framing()
BACKGROUNDS = {"black": 0, "dark-grey": 64, "grey": 128, "light-grey": 192, "white": 255}
