"""Teaching the picture reader to find aircraft, on simulated traffic drawn in random styles."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from odm.airspace.frame import Floats
from odm.airspace.sectors import Sector
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
from odm.airspace.states import states_at, steady_rate_fpm
from odm.imaging.backdrop import Backdrop, Pixels
from odm.imaging.displays.drawing import Display, Points, Truth
from odm.imaging.displays.styles import random_style, signed_style
from odm.learning.fitting.descent import has_bfloat16
from odm.learning.networks import sparse
from odm.learning.networks.reading import Weights

_BATCH = 12  # pictures
_SPLAT_PX = 3.5  # an aircraft is spread over the tiles this near to it
_WITHOUT_MAP = 0.08  # the share of displays whose map is not taken away, as with a lone picture
_WEIGHTS = (0.4, 1.0, 1.5)  # of the three densities in the loss


@dataclass(frozen=True)
class Lesson:
    tiles: sparse.Tiles
    contrast: float
    targets: NDArray[np.float16]  # `OUTPUTS`, for each row of the tiles


def simulated_flights(seed: int) -> tuple[Sector, Points, list[pd.DataFrame]]:
    """A sector, its outline and its traffic at some minutes, as a `Display` takes them."""
    sector, reports = random_airspace(seed)
    states, frame = states_at(reports, SIMULATED_TIMES_S[::6]), sector.frame
    where = states["latitude"].to_numpy(), states["longitude"].to_numpy()
    x_nm, y_nm = frame.to_xy(*where)
    flights = states[["time_s", "groundspeed", "altitude", "turn_deg"]].assign(
        at=x_nm - 1j * y_nm,
        course=np.radians(frame.heading(*where, states["track"].to_numpy())),
        climb=np.sign(steady_rate_fpm(states["vertical_rate"])).astype(int),
        inside=sector.contains(*where, states["altitude"].to_numpy()),
    )
    outline = shapely.get_coordinates(frame.outline) @ np.array([1, -1j])
    return sector, outline, [own for _, own in flights.fillna(0).groupby("time_s")]


def lessons(seeds: Sequence[int], displays: int, *, drill: bool = False) -> Iterator[Lesson]:
    """Two pictures on each of so many displays for each airspace.

    The signs in labels are small and rare, and the last thing learnt. A `drill` is full of them.
    """
    for seed in tqdm(seeds, "Drawing"):
        rng, (_, outline, minutes) = np.random.default_rng(seed), simulated_flights(seed)
        for _ in range(displays * bool(minutes)):
            signed = drill and rng.random() < 0.6
            display = Display(signed_style(rng) if signed else random_style(rng), outline, rng)
            traffic = [_varied(minutes, 0.13 if signed else 0.09, rng) for _ in range(2)]
            if signed:  # fewer labels, so that most can be read
                traffic = [own[rng.random(len(own)) < rng.uniform(0.3, 0.9)] for own in traffic]
            drawn = [display.picture(flights) for flights in traffic]
            empty = None if rng.random() < _WITHOUT_MAP else display.empty()
            backdrop = Backdrop.of([pixels for pixels, _ in drawn], empty)
            for pixels, truth in drawn:
                ink = backdrop.ink(pixels)
                points = np.append(truth.at, truth.sign_at) * (ink.shape[1] / pixels.shape[1])
                yield lesson_of(ink, backdrop.floor, backdrop.contrast, points, _values(truth))


def lesson_of(ink: Pixels, floor: int, contrast: float, points: Points, values: Floats) -> Lesson:
    """`values` are the `OUTPUTS` that belong at each of the `points`."""
    tiles = sparse.tiles_of(ink, floor)
    squares = np.abs(tiles.at[:, None] - points) ** 2 / _SPLAT_PX**2
    shares = np.exp(-np.nan_to_num(squares, nan=np.inf).clip(max=80) / 2)
    shares /= shares.sum(axis=0) + 1e-3  # a point that left no ink counts for nothing
    targets = np.pad(shares @ values, [(1, 0), (0, 0)]).astype(np.float16)
    tables: dict[str, Any] = {name: rows.astype(np.uint16) for name, rows in tiles.tables.items()}
    return Lesson(replace(tiles, tables=tables), contrast, targets)


def _varied(minutes: list[pd.DataFrame], climbing: float, rng: np.random.Generator) -> pd.DataFrame:
    flights = minutes[rng.integers(len(minutes))]
    # In cruise, few flights change level. The reader must see enough that do.
    more = rng.choice([-1, 0, 1], len(flights), p=[climbing, 1 - 2 * climbing, climbing])
    kept = rng.random(len(flights)) < rng.uniform(0.2, 1)
    return flights.assign(climb=np.where(kept & (flights["climb"] != 0), flights["climb"], more))


def _values(truth: Truth) -> Floats:
    """A row for each flight, and then one for each flight's sign."""
    own, ahead, none = truth.own, truth.own * truth.ahead, np.zeros(len(truth.own))
    flights = np.column_stack([none + 1, own, none, ahead.real, ahead.imag])
    return np.vstack([flights, np.column_stack([none, none, own, none, none])])


def untrained(seed: int) -> Weights:
    generator = torch.Generator().manual_seed(seed)
    weights = {
        name: (torch.randn(shape, generator=generator) * (len(shape) > 1) / shape[0] ** 0.5).numpy()
        for name, shape in sparse.SHAPES.items()
    }
    weights["reader.output_bias"][:3] = -3
    return weights


def pretrain(reader: Weights, pool: Sequence[Lesson], steps: int, rate: float) -> Weights:
    practice = practise(reader, pool, steps, rate, np.random.default_rng(0), recolour=True)
    return deque(tqdm(practice, "Learning", steps), maxlen=1).pop()


def practise(
    reader: Weights,
    pool: Sequence[Lesson],
    steps: int,
    rate: float,
    rng: np.random.Generator,
    *,
    recolour: bool,
) -> Iterator[Weights]:
    """The weights after each step. To `recolour` is to shuffle each picture's channels."""
    weights = {name: torch.tensor(reader[name]) for name in sparse.SHAPES}
    # Muon is for the hidden matrices only.
    matrices = [w for name, w in weights.items() if w.ndim == 2 and "output" not in name]
    rest = [w for name, w in weights.items() if w.ndim == 1 or "output" in name]
    optimisers = [
        torch.optim.Muon(
            [w.requires_grad_() for w in matrices],
            rate,
            weight_decay=0.03,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.Adam([w.requires_grad_() for w in rest], rate),
    ]
    kind = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    for step in range(steps):
        chosen = [pool[i] for i in rng.integers(len(pool), size=_BATCH)]
        ink, tables, targets = _batch(chosen, rng, recolour)
        cast = {name: values.to(kind) for name, values in weights.items()}
        outputs = sparse.convolve(cast, ink.to(kind), tables, _gather, torch.relu)[1].float()
        loss = _loss(outputs, targets, tables["to coarse"])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        for optimiser in optimisers:
            share = min((step + 1) / min(100, steps / 10), 1, 1.4 * (1 - step / steps))
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
            optimiser.zero_grad()
        yield {name: values.detach().numpy() for name, values in weights.items()}


def _gather(values: Tensor, table: Tensor) -> Tensor:
    return values.index_select(0, table.ravel()).view(*table.shape, -1)


def _batch(
    chosen: list[Lesson], rng: np.random.Generator, recolour: bool
) -> tuple[Tensor, dict[str, Tensor], Tensor]:
    """Several pictures as one, each with its contrast a little misjudged."""
    inks = [
        each.tiles.ink.reshape(-1, 3).take(rng.permutation(3) if recolour else range(3), axis=1)
        * np.float32(rng.uniform(0.85, 1.15) / each.contrast)
        for each in chosen
    ]
    sizes = [[len(e.tiles.tables[name]) for name in ("fine", "near", "far")] for e in chosen]
    firsts = np.cumsum(sizes, axis=0) - sizes
    tables = {
        name: _stacked(
            [e.tiles.tables[name] + f[source] for e, f in zip(chosen, firsts, strict=True)]
        )
        for name, source in sparse.SOURCES.items()
    }
    ink = _stacked([each.reshape(-1, chosen[0].tiles.ink.shape[1]) for each in inks])
    return ink, tables, _stacked([each.targets for each in chosen]).float()


def _stacked(parts: list[NDArray[Any]]) -> Tensor:
    """Padded with empty tiles to one of a few sizes, since PyTorch keeps a kernel for each."""
    rows = np.concatenate(parts)
    step = max(2 ** len(rows).bit_length() // 16, 64)
    return torch.from_numpy(np.pad(rows, [(0, -len(rows) % step), (0, 0)]))


def _loss(outputs: Tensor, targets: Tensor, neighbourhoods: Tensor) -> Tensor:
    """Poisson's for where the aircraft are, and an absolute one for how many are thereabouts."""
    density, wanted = functional.softplus(outputs[:, :3]), targets[:, :3]
    placed = density - wanted + torch.xlogy(wanted, wanted) - wanted * (density + 1e-6).log()
    counted = _gather(density - wanted, neighbourhoods).sum(dim=1)
    counted = functional.smooth_l1_loss(counted, 0 * counted.detach(), beta=0.1, reduction="none")
    own = targets[:, 1:2]
    direction = (own * (outputs[:, 3:] - targets[:, 3:] / (own + 1e-3)).square()).sum()
    densities = (placed.sum(dim=0) + counted.sum(dim=0) / 8) @ torch.tensor(_WEIGHTS)
    return (densities + 0.15 * direction) / (15 * _BATCH)
