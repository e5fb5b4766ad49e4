"""A training set as columns of terms, and the way back from their weights to the network's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from odm.airspace.frame import Floats
from odm.learning.examples import Examples
from odm.learning.fitting.flows import usual_flows
from odm.learning.fitting.places import Bells, points_nm
from odm.learning.networks import displays, terms
from odm.learning.networks.head import TAUGHT
from odm.learning.networks.picture_reader import LOOKS
from odm.learning.networks.reading import Reading, Weights
from odm.learning.networks.sector_maps import PLACES

# Each kind of map: the `place_channels` that it weighs, and its width in NM.
_MAPS = {
    "places": ([0], 18.0),
    "places by direction": ([1, 2, 3, 4], 28.0),
    "places by level change": ([5], 28.0),
}
_MOST_COLUMNS = 250  # of one group
_DAMPING = 0.1  # keeps a term that hardly varies from being blown up
_LOOKS_VARIANCE = 0.5  # an aircraft
_NEGLIGIBLE = 2e-3  # of a group's largest variance


@dataclass(frozen=True)
class Group:
    """Terms that share one prior variance, reduced to the directions in which scenes differ."""

    columns: Floats
    back: Floats  # from the columns' weights to those of the count and of the terms

    @classmethod
    def of(cls, values: Floats, count: Floats, *, unitless: bool) -> "Group":
        """`unitless` terms are first brought to sizes like those of terms that count aircraft."""
        # Without the part that goes with the count, a group only tells flights from each other.
        slope = count @ values / max(float(count @ count), 1)
        values = values - np.outer(count, slope)
        sizes = np.ones(values.shape[1])
        if unitless and (spread := values.std(axis=0)).any():
            sizes = 1 / (spread + _DAMPING * spread.max())
            sizes *= np.sqrt(_LOOKS_VARIANCE * count.mean() / np.square(sizes * spread).sum())
        variances, directions = np.linalg.eigh(values.T @ values * np.outer(sizes, sizes))
        kept = np.flatnonzero(variances > max(_NEGLIGIBLE * variances[-1], 1e-6))[-_MOST_COLUMNS:]
        directions = sizes[:, None] * directions[:, kept]
        return cls(values @ directions, np.vstack([-slope @ directions, directions]))


class Design:
    """Its rows are the labelled scenes and the minutes before them. No label goes into it."""

    def __init__(self, examples: Examples, reader: Weights) -> None:
        sequences = list(examples.sequences(lambda *_: reader))
        self.sectors = tuple(sequence.sector for sequence in sequences)
        self._displays = [each.backdrops[0] for each in sequences if each.backdrops]
        reading = Reading.joined([sequence.reading for sequence in sequences])
        self.flights = flights = reading.flights
        sizes = [len(sequence.ticks) for sequence in sequences]
        self.sector_of = np.repeat(np.arange(len(sizes)), sizes)
        # For each example: its own row, then those of the minutes before it.
        self.earlier = np.empty((len(examples), terms.LEAD_IN + 1), np.int64)
        for sequence, first in zip(sequences, np.cumsum([0, *sizes]), strict=False):
            rows = terms.earlier_rows(sequence.ticks, examples.axis.step)[: len(sequence.rows)]
            self.earlier[sequence.rows] = np.where(rows < 0, -1, rows + first)

        self.factors = reading.factors
        self.factor_terms = terms.factor_terms(self.factors)
        values = dict(reading.traits)
        self.count, self._traits = values.pop("count")[:, 0], list(values)
        until = int(examples.ticks.max())
        flows = [usual_flows(s, examples.contexts.get(s.sector.name), until) for s in sequences]
        self._usualness = np.array([table for table, _ in flows])
        unusual = terms.unusual_terms(flights, np.concatenate([own for _, own in flows]))

        self._points_nm = points_nm(self.sectors)
        spots = self.sector_of[flights.image] * PLACES + flights.place
        visited, spot = np.unique(np.append(spots, 0), return_inverse=True)
        visited_nm = self._points_nm.reshape(-1, 3)[visited]
        self._bells = {width: Bells(visited_nm, width) for _, width in _MAPS.values()}
        visits = [
            csr_array((channel, (flights.image, spot[:-1])), (flights.images, len(visited)))
            for channel in terms.place_channels(flights).T
        ]
        for name, (channels, width) in _MAPS.items():
            bells = self._bells[width](visited_nm)
            values[name] = np.hstack([visits[c] @ bells for c in channels]) / len(channels) ** 0.5
        values["unusual"] = unusual[:, 1:]
        self.groups = {
            name: Group.of(own, self.count, unitless=name in LOOKS) for name, own in values.items()
        }

    def tensors(self, group_weights: dict[str, Floats]) -> dict[str, NDArray[Any]]:
        """The network's weights for the groups' terms."""
        found = {name: group.back @ group_weights[name] for name, group in self.groups.items()}
        count = sum(found[name][0] for name in self._traits)
        flights = np.concatenate([[count], *(found[name][1:] for name in self._traits)])
        places = np.zeros((len(self.sectors), PLACES, terms.PLACE_CHANNELS), np.float32)
        for name, (channels, width) in _MAPS.items():
            weights = found[name][1:].reshape(len(channels), -1).T / len(channels) ** 0.5
            for own, points in zip(places, self._points_nm, strict=True):
                own[:, channels] += self._bells[width](points) @ weights
            places[:, :, 0] += found[name][0]
        return {
            TAUGHT + "flights": flights,
            TAUGHT + "unusual": found["unusual"],
            "sectors.places": places,
            "sectors.usualness": self._usualness,
            **(displays.remembered(self._displays) if self._displays else {}),
        }
