"""Fitting the picture reader to a centre's own display, without any label.

The reader is right about flights that stand alone, and errs where labels overlap. So flights of
which it is sure are cut out and pasted over each other, and it practises on those crowds.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from odm.airspace.frame import Floats
from odm.imaging.backdrop import SAMPLE, Backdrop, Pixels, backdrops_of, fitting
from odm.imaging.displays.drawing import Points
from odm.learning.examples import Examples
from odm.learning.fitting.picture_pretraining import Lesson, lesson_of, practise
from odm.learning.networks.picture_reader import find_marks
from odm.learning.networks.reading import Weights

_PICTURES = 300
_GAP_PX = 8  # ink that is nearer belongs together
_LARGEST_PX = 200
_MOST_AIRCRAFT = 2  # in one cutting
_DOUBT = 0.1  # of an aircraft
_FEWEST_CUTTINGS = 50
_CANVAS_PX = 320
_CROWDS = 1500
_STEPS = 400
_LEARNING_RATE = 6e-4
_CONTRAST = 200


@dataclass(frozen=True)
class Cutting:
    ink: Pixels
    at: Points  # of its marks
    values: Floats  # their `OUTPUTS`


def adapted(reader: Weights, examples: Examples, seed: int) -> Weights:
    """The weights that have changed: none, if too few flights stand alone."""
    cuttings: list[Cutting] = []
    for name in np.unique(examples.sectors):
        own = examples.images.take(examples.sectors == name)
        backdrops = backdrops_of(own.spread(SAMPLE))
        for picture in own.spread(-(-_PICTURES * len(own) // len(examples))):
            cuttings += _cuttings(reader, picture, fitting(backdrops, picture))
    if sum(each.values[:, 1].any() for each in cuttings) < _FEWEST_CUTTINGS:
        return {}
    rng = np.random.default_rng(seed)
    # Signs of a climb are rare, and other sectors' flights matter least.
    kinds = np.array([np.any(c.values[:, 1]) + 2 * np.any(c.values[:, 2]) for c in cuttings]).clip(max=2)
    chances = np.array([0.3, 0.55, 0.15])[kinds] / np.bincount(kinds)[kinds].clip(min=20)
    crowds = [
        _crowd([cuttings[i] for i in rng.choice(len(cuttings), 14, p=chances / chances.sum())], rng)
        for _ in range(_CROWDS)
    ]
    print(np.bincount(kinds))
    return practise(reader, crowds, range(_STEPS), _LEARNING_RATE, seed, recolour=False)


def _cuttings(reader: Weights, picture: Pixels, backdrop: Backdrop) -> Iterator[Cutting]:
    marks, ink = find_marks(reader, picture, [backdrop]), backdrop.ink(picture)
    height, width = ink.shape[:2]
    at = marks.at * max(width, height) + complex(width, height) / 2
    marked = ndimage.maximum_filter(ink.max(axis=2) > backdrop.floor, _GAP_PX + 1)
    patches, _ = ndimage.label(marked)
    patch_of = patches[at.imag.astype(int).clip(max=height - 1), at.real.astype(int).clip(max=width - 1)]
    counts = np.column_stack([marks.aircraft, marks.own, marks.changing_level])
    ahead = marks.own.round() * np.array([np.sin(marks.course), -np.cos(marks.course)])
    for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
        own, whole = patch_of == number, counts.round()
        sure = (np.abs(counts - whole)[own] < _DOUBT).all()
        if sure and whole[own, 0].sum() <= _MOST_AIRCRAFT and max(marked[rows, columns].shape) < _LARGEST_PX:
            cut = ink[rows, columns] * (patches[rows, columns, None] == number)
            yield Cutting(
                (cut * (_CONTRAST / backdrop.contrast)).clip(max=255).astype(np.uint8),
                at[own] - complex(columns.start, rows.start),
                np.column_stack([whole, *ahead])[own],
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
