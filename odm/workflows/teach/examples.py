"""A training set as a model reads it. No more than a few of its images are in memory at once."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.indicators import indicators
from odm.airspace.scenes import build_scenes
from odm.imaging.encoding import ENCODING
from odm.imaging.images import Images
from odm.learning.examples import Examples, Source
from odm.store.images import framing_of
from odm.store.schema import FrozenScene, Label
from odm.workflows.assess.sequences import images_of
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, parse_airspace
from odm.workflows.teach.contexts import contexts_of, recognised_contexts, thawed_in_parts
from odm.workflows.teach.datasets import find_dataset, labelled_scenes
from odm.workflows.voting.consensus import RULING


def examples_of(caller: Caller, name: str, *, in_context: bool = True) -> Examples:
    """Scenes from tracks are drawn in today's encoding."""
    labels, scenes = zip(*labelled_scenes(caller, name), strict=True)
    parts, values = [], []
    for (sector, volumes), group in groupby(scenes, lambda scene: (scene.sector, scene.volumes)):
        own: list[FrozenScene] = list(group)
        if volumes is None:
            files, framing = [s.images[-1] for s in own], framing_of(caller.workspace, sector)
            parts.append(images_of(caller.workspace, files, framing))
            continue
        airspace = parse_airspace(sector, volumes)
        for replays in thawed_in_parts(own):
            states = pd.concat([replay.instant() for replay in replays], ignore_index=True)
            built = build_scenes(states, airspace, np.array([replay.tick for replay in replays]))
            parts.append(Images.drawn(built))
            values.append(indicators(built).to_numpy(np.float32))
    images, sectors = Images.joined(parts), np.array([scene.sector for scene in scenes])
    contexts = contexts_of(caller.workspace, scenes) if in_context else {}
    if in_context and any(scene.encoding == ENCODING for scene in scenes):
        airspaces = [sector.airspace for sector in list_sectors(caller) if sector.airspace]
        contexts = contexts | recognised_contexts(
            images, sectors, set(sectors.tolist()) - set(contexts), airspaces
        )
    return Examples(
        images=images,
        encoding=scenes[0].encoding or ENCODING,
        indicators=np.concatenate(values) if all(scene.volumes for scene in scenes) else None,
        sectors=sectors,
        ticks=np.array([scene.tick for scene in scenes], np.int64),
        axis=scenes[0].axis,
        levels=np.array([label.level for label in labels]),
        votes=_single_votes(labels),
        evaluable=np.array([label.evaluable for label in labels]),
        source=cast(Source, find_dataset(caller, name).source),
        contexts=contexts,
    )


def _single_votes(labels: Sequence[Label]) -> NDArray[np.int8]:
    """A column a rater. A supervisor's ruling takes the place of each vote on its scene."""
    votes = (
        pd.DataFrame([label.votes for label in labels])
        .fillna(0)
        .sort_index(axis=1)
        .to_numpy(np.int8)
    )
    ruled = np.array([[label.level * (label.rule == RULING)] for label in labels], np.int8)
    return np.where((ruled > 0) & (votes > 0), ruled, votes)
