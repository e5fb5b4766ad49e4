"""What a reader makes of images. It is all that the head sees, whichever reader stands in front."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.imaging.spots import Spots

Weights = Mapping[str, NDArray[Any]]


class Flights(Spots):
    """`values` has the four properties below, in their order."""

    @property
    def inside(self) -> Floats:
        """How many aircraft inside the sector it stands for. In a picture that can be a share."""
        return self.values[:, 0]

    @property
    def changing_level(self) -> Floats:
        """How many of those climb or descend."""
        return self.values[:, 1]

    @property
    def course(self) -> Floats:
        """In radians, clockwise from the top of the image."""
        return self.values[:, 2]

    @property
    def kind(self) -> Integers:
        """Its band of level and of speed, below `FLIGHT_KINDS`. A picture's are all 0."""
        return self.values[:, 3].astype(np.int64)


@dataclass(frozen=True)
class Reading:
    factors: Floats  # a row an image: the `FACTORS`, each in units of about its usual spread
    traits: dict[str, Floats]  # in groups: sums over an image's flights. The first is the count
    flights: Flights

    def __len__(self) -> int:
        return len(self.factors)

    def take(self, images: Integers) -> "Reading":
        traits = {name: sums[images] for name, sums in self.traits.items()}
        return Reading(self.factors[images], traits, self.flights.take(images))

    @classmethod
    def joined(cls, parts: Sequence["Reading"]) -> "Reading":
        return cls(
            np.concatenate([part.factors for part in parts]),
            {name: np.concatenate([p.traits[name] for p in parts]) for name in parts[0].traits},
            Flights.joined([part.flights for part in parts]),
        )
