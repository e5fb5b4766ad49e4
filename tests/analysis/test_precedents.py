from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from odm.analysis.precedents import doubtful_labels, tally_of
from odm.axis import Axis
from odm.learning.card import Gallery
from odm.learning.neighbours import unit_length
from odm.learning.networks.embedding import PATTERNS, embed


def gallery(angles, ticks, levels=3, sectors="A", axis=Axis.TIME):
    angles, count = np.array(angles, float), len(ticks)
    embeddings = np.column_stack([np.cos(angles), np.sin(angles)]).astype("f4")
    sectors = np.broadcast_to(np.array(sectors, object), count)
    return Gallery(embeddings, np.broadcast_to(levels, count), sectors, np.array(ticks), axis)


def tally(ticks, sectors, levels=3, axis=Axis.TIME, *, tick=0, score=3, starter=False):
    """Of a scene in sector A, among scenes at level 3's corner that are less and less like it."""
    looks = np.zeros((len(ticks) + 1, PATTERNS))
    looks[:, 0] = np.arange(len(looks)) / 100
    own, *others = unit_length(embed(np.array([score, *[3.0] * len(ticks)]), looks))
    known = replace(
        gallery([0] * len(ticks), ticks, levels, sectors, axis), embeddings=np.array(others)
    )
    model = SimpleNamespace(gallery=known, has_head=True, is_starter=starter)
    return tally_of(model, own, score, "A", tick, 4)


def test_precedents_are_apart_from_the_scene_and_from_each_other():
    minutes = np.array([0, 14, 100, 101, 114, 115, 300])
    assert minutes[tally(60 * minutes, list("ABAABAA")).precedents].tolist() == [100, 115, 300]


def test_the_tally_is_of_the_fifteen_nearest_and_no_precedent_contradicts_it():
    found = tally(3600 * np.arange(1, 21), "A", [2, 3, 4, 4, *[3] * 16])
    assert (found.agreeing, found.neighbours, found.precedents) == (12, 15, [1, 4, 5, 6])


def test_scenes_of_another_level_are_no_precedent_even_for_want_of_others():
    found = tally([3600, 7200], "A", score=5)
    assert (found.neighbours, found.precedents) == (0, [])


def test_simulated_sectors_share_no_flights():
    assert tally([0, 3600, 0], ["SIM-1", "SIM-1", "SIM-2"], starter=True).precedents == [0, 2]


def test_numbered_images_are_neighbours_within_one_sequence_only():
    assert tally([5, 14, 5, 15], list("AABA"), axis=Axis.NUMBER, tick=5).precedents == [2, 3]


def test_a_label_against_its_neighbours_is_doubted_worst_first():
    levels = np.repeat([1, 4], 20)
    levels[[3, 30]] = 2, 1
    labelled = gallery(np.repeat([0, 2], 20) + np.arange(40) / 500, 3600 * np.arange(40), levels)
    rows, others = doubtful_labels(labelled)
    assert (rows.tolist(), others.tolist()) == ([30, 3], [4, 1])


def test_a_run_of_wrong_labels_cannot_vouch_for_itself():
    ticks = [*(60 * np.arange(12)), *(3600 * np.arange(1, 31))]
    labelled = gallery([0] * 12 + [0.3] * 30, ticks, [5] * 12 + [2] * 30)
    assert sorted(doubtful_labels(labelled)[0]) == list(range(12))


def test_too_few_labels_doubt_nothing():
    assert not len(doubtful_labels(gallery([0, 0, 0], [0, 3600, 7200], [1, 1, 5]))[0])
