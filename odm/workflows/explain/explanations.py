"""Why a scene has its level: the scenes that voted for it, and the heat of an image."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import select

from odm.analysis.attribution import heat
from odm.analysis.precedents import tally_of
from odm.axis import Axis
from odm.imaging.backdrop import Backdrop, Pixels
from odm.learning.neighbours import unit_length
from odm.learning.starter import starter_scene
from odm.levels import LEVELS
from odm.store.cache import cached
from odm.store.images import read_picture
from odm.store.schema import Dataset, FrozenScene, Label
from odm.words import plural
from odm.workflows.assess.replays import Replay, pixels_of, replay_at, thawed
from odm.workflows.assess.sequences import backdrops_for
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, starters
from odm.workflows.base.sectors import StoredSector, list_sectors
from odm.workflows.explain.flights import LEAST_CONTRIBUTION
from odm.workflows.voting.consensus import RULING

PRECEDENTS = 4
_FULL_HEAT = 0.5  # of a level, so that a quiet scene glows less than a busy one
_SAME_SCENE = 0.999  # cosine similarity

_VOTED = {"people": "voted", "simulated": "voted"}
LABELLERS = {
    "people": "votes",
    "simulated": "simulated votes",
    "formula": "formula",
    "file": "imported label",
}


@dataclass(frozen=True)
class TrainingScene:
    sector: str
    tick: int
    axis: Axis
    level: int | None
    labelled_by: str
    simulated: bool  # one of the starter's, whose sector and time mean nothing to anybody
    replay: Replay | None  # None if neither the workspace nor the simulator has it


def heat_of(
    caller: Caller, model: StoredModel, sector: StoredSector, replay: Replay
) -> list[tuple[float, float, float]]:
    """Where on an imported image the level comes from: x, y and a weight, each from 0 to 1."""
    caller.user()
    if not model.load().reads_pictures:
        return []
    picture, backdrops = _as_read(caller, model, sector, replay)
    found = heat(model.load(), picture, sector.name, backdrops)
    most = max([_FULL_HEAT, *(fall for _, _, fall in found)])
    return [(x, y, fall / most) for x, y, fall in found if fall >= LEAST_CONTRIBUTION]


def precedents(
    caller: Caller,
    model: StoredModel,
    embedding: NDArray[np.float32],
    level: int,
    sector: str,
    tick: int,
) -> tuple[str, list[TrainingScene]]:
    """How the scene's neighbours voted, and some of those for its level. Never the scene itself."""
    caller.user()
    loaded = model.load()
    tally = tally_of(loaded, embedding, level, sector, tick, PRECEDENTS)
    kind = "simulated" if loaded.is_starter else _VOTED.get(model.card.source, "labelled")
    if not tally.neighbours:
        words = f"Too few {kind} scenes are level {level}, so the starter stands in for them."
    elif tally.neighbours == 1:
        words = f"The most similar {kind} scene was level {level}."
    else:
        were = "was" if tally.agreeing == 1 else "were"
        words = (
            f"{tally.agreeing} of the {tally.neighbours} most similar {kind} scenes "
            f"{were} level {level}"
        )
        words += "." if loaded.has_head else ". Nearer ones count more."
    return words, [_training_scene(caller, model, row) for row in tally.precedents]


def training_scene(caller: Caller, model: StoredModel, row: int) -> TrainingScene:
    """Any entry of the model's gallery. Controllers cannot look up their colleagues' labels so."""
    scene = _training_scene(caller, model, row)
    hidden = model.card.source == "people" and not caller.user().supervises
    return replace(scene, level=None) if hidden else scene


def _training_scene(caller: Caller, model: StoredModel, row: int) -> TrainingScene:
    caller.user()
    gallery = model.gallery
    sector, tick = str(gallery.sectors[row]), int(gallery.ticks[row])
    labelled_by = LABELLERS[model.card.source]
    simulated = any(model.digest == own.digest for own in starters())
    if simulated:
        replay: Replay | None = _simulated_replay(sector, tick)
    elif frozen := _from_training_set(caller, model, sector, tick):
        label, replay = frozen
        if label.rule == RULING:
            labelled_by = "supervisor's ruling"
        elif labelled_by.endswith("votes"):
            labelled_by = plural(len(label.votes), labelled_by.removesuffix("s"))
    else:
        replay = _from_recording(caller, model, sector, tick, gallery.embeddings[row])
    level = int(gallery.levels[row])
    return TrainingScene(sector, tick, gallery.axis, level, labelled_by, simulated, replay)


@cached
def _simulated_replay(sector: str, tick: int) -> Replay:
    scene = starter_scene(sector, tick)
    states: pd.DataFrame = scene.aircraft.loc[:, :"scene"].drop(columns="scene")
    return Replay(sector, tick, airspace=scene.sector, states=states)


def _from_training_set(
    caller: Caller, model: StoredModel, sector: str, tick: int
) -> tuple[Label, Replay] | None:
    query = select(Label, FrozenScene).join(FrozenScene).join(Dataset)
    same = (Dataset.name == model.dataset, FrozenScene.sector == sector, FrozenScene.tick == tick)
    with caller.workspace.read() as db:
        found = db.execute(query.where(*same)).first()
    return (found[0], thawed(found[1])) if found else None


def _from_recording(
    caller: Caller, model: StoredModel, name: str, tick: int, embedding: NDArray[np.float32]
) -> Replay | None:
    """An imported model may have learnt from other traffic under the same name and time."""
    for sector in list_sectors(caller):
        fits = sector.name == name and sector.encoding == model.card.encoding
        if fits and (replay := replay_at(caller, sector, tick)):
            loaded, (image, backdrops) = model.load(), _as_read(caller, model, sector, replay)
            seen = loaded.assess([image], sector.encoding, name, backdrops=backdrops)
            # The minutes before a scene move it between the levels' corners, but keep its looks.
            looks = slice(len(LEVELS) * loaded.has_head, None)
            one, other = unit_length(np.stack([seen.embeddings[0, looks], embedding[looks]]))
            return replay if one @ other >= _SAME_SCENE else None
    return None


def _as_read(
    caller: Caller, model: StoredModel, sector: StoredSector, replay: Replay
) -> tuple[Pixels, list[Backdrop]]:
    if replay.airspace:
        return pixels_of(caller, replay), []
    picture = read_picture(caller.workspace, replay.images[-1], sector.framing)
    if not model.load().reads_pictures:
        return picture, []
    return picture, backdrops_for(caller.workspace, sector, replay.tick, picture)
