import numpy as np

from odm.analysis.precedents import doubtful_labels, most_similar
from odm.axis import Axis
from odm.learning.card import Gallery


def gallery(angles, ticks, levels=3, sectors="A", axis=Axis.TIME):
    angles, count = np.array(angles, float), len(ticks)
    embeddings = np.column_stack([np.cos(angles), np.sin(angles)]).astype("f4")
    sectors = np.broadcast_to(np.array(sectors, object), count)
    return Gallery(embeddings, np.broadcast_to(levels, count), sectors, np.array(ticks), axis)


EAST = np.array([1, 0], "f4")


def test_precedents_are_apart_from_the_scene_and_from_each_other():
    minutes = np.array([0, 14, 100, 101, 114, 115, 300])
    known = gallery(np.arange(7) / 10, 60 * minutes, sectors=list("ABAABAA"))
    assert minutes[most_similar(known, EAST, "A", 0, 4)].tolist() == [100, 115, 300]


def test_an_unlike_scene_is_no_precedent_even_for_want_of_others():
    known = gallery([0] * 12 + [3] * 12, [0] * 12 + [3600] * 12)
    assert most_similar(known, EAST, "A", 0, 4) == []


def test_simulated_sectors_share_no_flights():
    known = gallery([0, 0.1, 0.2], [0, 3600, 0], sectors=["SIM-1", "SIM-1", "SIM-2"])
    assert most_similar(known, EAST, "A", 0, 4, simulated=True) == [0, 2]


def test_numbered_images_are_neighbours_within_one_sequence_only():
    known = gallery([0, 0.1, 0.2, 0.3], [5, 14, 5, 15], sectors=list("AABA"), axis=Axis.NUMBER)
    assert most_similar(known, EAST, "A", 5, 4) == [2, 3]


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
