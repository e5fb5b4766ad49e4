"""Fitting the picture reader to a centre's own display, without any label.

The reader is right about flights that stand alone, and errs where labels overlap. So flights of
which it is sure are cut out and pasted over each other, and it practises on those crowds.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import ndimage

from odm.airspace.frame import Floats
from odm.imaging.backdrop import Backdrop, Pixels, fitting
from odm.imaging.displays.drawing import Points
from odm.learning.examples import Examples
from odm.learning.fitting.picture_pretraining import Lesson, lesson_of, practise
from odm.learning.networks.picture_reader import marks_in
from odm.learning.networks.reading import Weights
from odm.learning.networks.sparse import FINE_PX, with_ink
from odm.learning.settings import Settings

_PICTURES = 300
_LARGEST_PX = 200  # of a cutting
_MOST_AIRCRAFT = 2  # in one cutting
_SHIFTS = (0j, 2 + 5j, 5 + 10j, 11 + 3j)
_DOUBT = 0.15  # of an aircraft
_FEWEST_CUTTINGS = 50
_MOST_CUTTINGS, _MOST_CROWDS = 8000, 3000  # for the memory's sake
# How often a crowd takes other sectors' flights, the sector's own, and own ones with a sign.
_CHANCES = np.array([0.25, 0.45, 0.3])
_CROWD, _CANVAS_PX, _CONTRAST = 14, 320, 200
_ROUNDS = 2  # in the second, the reader is sure of more flights
_STEPS_AN_EPOCH, _CROWDS_A_STEP = 20, 4
_LEARNING_RATE = 6e-4


@dataclass(frozen=True)
class Cutting:
    ink: Pixels
    at: Points  # of its marks
    values: Floats  # their `OUTPUTS`


def adapted(
    reader: Weights, examples: Examples, settings: Settings, progress: Callable[[float], None]
) -> Weights:
    """The reader stays as it is if too few flights stand alone."""
    rng, steps = np.random.default_rng(settings.seed), _STEPS_AN_EPOCH * settings.epochs
    for done in range(_ROUNDS):
        cuttings = _collected(reader, examples)
        kinds = np.array([_kind(cutting) for cutting in cuttings], np.int64)
        if np.count_nonzero(kinds) < _FEWEST_CUTTINGS:
            break
        chances = _CHANCES[kinds] / np.bincount(kinds)[kinds].clip(min=20)
        crowds = min(_CROWDS_A_STEP * steps, _MOST_CROWDS)
        drawn = rng.choice(len(cuttings), (crowds, _CROWD), p=chances / chances.sum())
        pool = [_crowd([cuttings[i] for i in crowd], rng) for crowd in drawn]
        practice = practise(reader, pool, steps, _LEARNING_RATE, rng, recolour=False)
        for step, changed in enumerate(practice):
            reader = {**reader, **changed}
            if step % _STEPS_AN_EPOCH == 0:
                progress((done + step / steps) / _ROUNDS)
    return reader


def _collected(reader: Weights, examples: Examples) -> list[Cutting]:
    cuttings: list[Cutting] = []
    for name in np.unique(examples.sectors):
        own = examples.images.take(examples.sectors == name)
        backdrops = own.backdrops()
        for picture in own.spread(ceil(_PICTURES * len(own) / len(examples))):
            if len(cuttings) < _MOST_CUTTINGS:
                cuttings += _cuttings(reader, picture, fitting(backdrops, picture))
    return cuttings


def _kind(cutting: Cutting) -> int:
    """An index into `_CHANCES`."""
    return 2 if cutting.values[:, 2].any() else int(cutting.values[:, 1].any())


def _cuttings(reader: Weights, picture: Pixels, backdrop: Backdrop) -> Iterator[Cutting]:
    """Each is read in several positions on the tiles, since a small sign shows better in some."""
    ink, inked = with_ink(backdrop.ink(picture), backdrop.floor)
    patches, last = ndimage.label(ndimage.binary_dilation(inked), np.ones((3, 3)))
    views, sums = [], []
    for shift in _SHIFTS:
        moved = np.pad(ink, [(int(shift.imag), 0), (int(shift.real), 0), (0, 0)])
        marks = marks_in(reader, moved, backdrop)
        at = marks.at * max(moved.shape) + complex(moved.shape[1], moved.shape[0]) / 2 - shift
        tile = np.array([at.imag, at.real]).astype(np.int64) // FINE_PX
        patch_of = patches.take(np.ravel_multi_index(tile, patches.shape, mode="clip"))
        counts = np.column_stack([marks.aircraft, marks.own, marks.changing_level])
        views.append((at, patch_of, counts, marks.course))
        sums.append(np.equal.outer(np.arange(last + 1), patch_of) @ counts)
    mean = np.mean(sums, axis=0)
    whole = mean.round()
    # No view may contradict the others. A wrong sign, or a missed one, would be learnt for good.
    sure = (np.abs(mean - whole) < _DOUBT).all(axis=1) & (np.abs(sums - whole) < 0.5).all(
        axis=(0, 2)
    )
    best = np.abs(sums - whole).sum(axis=2).argmin(axis=0)
    for number, tiles in enumerate(ndimage.find_objects(patches), 1):
        at, patch_of, counts, course = views[best[number]]
        own, mask = patch_of == number, patches[tiles] == number
        counts = counts[own].round()
        clear = sure[number] and (counts.sum(axis=0) == whole[number]).all()
        if (
            clear
            and whole[number, 0] <= _MOST_AIRCRAFT
            and FINE_PX * max(mask.shape) <= _LARGEST_PX
        ):
            ahead = counts[:, 1] * np.array([np.sin(course[own]), -np.cos(course[own])])
            rows, columns = (slice(FINE_PX * each.start, FINE_PX * each.stop) for each in tiles)
            mask = mask.repeat(FINE_PX, axis=0).repeat(FINE_PX, axis=1)[:, :, None]
            cut = (ink[rows, columns] * mask * (_CONTRAST / backdrop.contrast)).clip(max=255)
            yield Cutting(
                cut.astype(np.uint8),
                at[own] - complex(columns.start, rows.start),
                np.column_stack([counts, *ahead]),
            )


def _crowd(cuttings: list[Cutting], rng: np.random.Generator) -> Lesson:
    canvas = np.zeros((_CANVAS_PX + _LARGEST_PX, _CANVAS_PX + _LARGEST_PX, 3), np.uint8)
    places, reach = [], rng.integers(_CANVAS_PX // 3, _CANVAS_PX)
    for cutting in cuttings:
        (top, left), (height, width, _) = rng.integers(reach, size=2), cutting.ink.shape
        under = canvas[top : top + height, left : left + width]
        np.maximum(under, cutting.ink, out=under)
        places.append(cutting.at + complex(left, top))
    values = np.concatenate([cutting.values for cutting in cuttings])
    return lesson_of(canvas, _CONTRAST // 10, _CONTRAST, np.concatenate(places), values)
