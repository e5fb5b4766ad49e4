"""Training sets: named, immutable lists of frozen scenes with their labels."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import select

from odm.airspace.indicators import INDICATORS, indicators
from odm.airspace.scenes import build_scenes
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, encode
from odm.imaging.png import to_png
from odm.labels.consensus import DEFAULT_METHOD
from odm.learning.examples import Examples, Source
from odm.levels import LEVELS
from odm.spreadsheet import to_csv
from odm.store.images import framing_of, read_pixels
from odm.store.schema import Dataset, FrozenScene, Label
from odm.workflows.assess.replays import Replay, thawed
from odm.workflows.base.caller import Caller
from odm.workflows.base.names import checked_name, file_stem, find_name
from odm.workflows.base.sectors import list_sectors
from odm.workflows.teach.contexts import contexts_of, recognised_contexts
from odm.workflows.voting.consensus import (
    RULING,
    counted,
    labels_from,
    pools_with_votes,
    pseudonyms,
    standing_votes,
)


def build_dataset(
    caller: Caller,
    name: str,
    *,
    pool: str | None = None,
    method: str = DEFAULT_METHOD,
    sectors: Sequence[str] = (),
    start_s: int | None = None,
    end_s: int | None = None,
) -> list[str]:
    """Label the voted scenes from `start_s` to before `end_s`. Returns what was left out."""
    caller.supervisor()
    name = checked_name(name, "training set")
    pools = pools_with_votes(caller)
    pool = pool or next(iter(pools), "people")
    if pool not in pools:
        raise Refusal("There are no such votes yet. Vote on the Annotate page, or import labels.")
    notes = [
        f"The {other} votes are left out: sources never mix." for other in pools if other != pool
    ]
    votes = _narrowed(standing_votes(caller.workspace, pool), sectors, start_s, end_s)
    votes = counted(votes)
    labels = labels_from(caller.workspace, votes, pool, method)
    # A minute was frozen twice if its tracks or its sector changed between two votes.
    ranked = labels.sort_values("votes", kind="stable")
    labels = ranked.drop_duplicates(["sector", "tick"], keep="last")
    if twice := len(ranked) - len(labels):
        notes.append(
            f"{twice} minutes were rated in two versions. The one with more votes is used."
        )
    alias = pseudonyms(caller.workspace, list(set(votes["rater"])))
    behind: dict[int, dict[str, int]] = {scene: {} for scene in votes["scene"]}
    for scene, rater, level in zip(votes["scene"], votes["rater"], votes["level"], strict=True):
        behind[scene][alias[rater]] = level
    with caller.workspace.write() as db:
        if name.casefold() in map(str.casefold, db.scalars(select(Dataset.name))):
            raise Refusal(f"The training set '{name}' exists and never changes. Choose a new name.")
        dataset = Dataset(
            name=name,
            source=votes["source"].mode().max(),
            method=method,
            scenes_per_level=[int((labels["level"] == level).sum()) for level in LEVELS],
        )
        db.add(dataset)
        db.flush()
        db.add_all(
            Label(
                dataset_id=dataset.id,
                scene_id=scene,
                level=row["level"],
                probabilities=[row[f"p{level}"] for level in LEVELS],
                rule=row["rule"],
                votes=behind[scene],
                evaluable=row["evaluable"],
            )
            for scene, row in labels.to_dict("index").items()
        )
    return notes


def _narrowed(
    votes: pd.DataFrame, sectors: Sequence[str], start_s: int | None, end_s: int | None
) -> pd.DataFrame:
    if sectors:
        known = sorted(set(votes["sector"]))
        votes = votes[votes["sector"].isin([find_name(s, known, "voted sector") for s in sectors])]
    period = (-np.inf if start_s is None else start_s, np.inf if end_s is None else end_s - 1)
    votes = votes[[axis.within(tick, *period) for axis, tick in votes[["axis", "tick"]].to_numpy()]]
    if votes.empty:
        raise Refusal("No scene of that period has a vote.")
    kinds = votes.groupby([votes["encoding"].fillna(ENCODING), "axis"], sort=False)[
        "sector"
    ].unique()
    if len(kinds) > 1:
        groups = "; or ".join(", ".join(names) for names in kinds)
        raise Refusal(
            "One set cannot mix image encodings, or timed with merely numbered images. "
            f"Choose its sectors (--sector): {groups}."
        )
    if not sectors and votes["encoding"].isna().nunique() > 1:
        raise Refusal(
            "There are votes on tracks and on exported images, which may be the same scenes twice. "
            f"Choose the set's sectors (--sector) from: {', '.join(votes['sector'].unique())}."
        )
    return votes


def list_datasets(caller: Caller) -> list[Dataset]:
    caller.supervisor()
    with caller.workspace.read() as db:
        return list(db.scalars(select(Dataset).order_by(Dataset.id)))


def find_dataset(caller: Caller, name: str) -> Dataset:
    datasets = {dataset.name: dataset for dataset in list_datasets(caller)}
    return datasets[find_name(name, datasets, "training set")]


def labelled_scenes(caller: Caller, name: str) -> list[tuple[Label, FrozenScene]]:
    """By sector, then time."""
    query = select(Label, FrozenScene).join(FrozenScene)
    query = query.where(Label.dataset_id == find_dataset(caller, name).id)
    with caller.workspace.read() as db:
        rows = [(label, scene) for label, scene in db.execute(query)]
    return sorted(rows, key=lambda row: (row[1].sector, row[1].tick))


def examples_of(caller: Caller, name: str, *, in_context: bool = True) -> Examples:
    """The set as a model reads it, with scenes from tracks drawn in today's encoding."""
    labels, scenes = zip(*labelled_scenes(caller, name), strict=True)
    images = np.empty((len(scenes), 224, 224, 3), np.uint8)
    values = np.empty((len(scenes), len(INDICATORS)), np.float32)
    replays: dict[str, list[Replay]] = {}
    for (sector, _), group in groupby(
        range(len(scenes)), lambda i: (scenes[i].sector, scenes[i].volumes)
    ):
        rows = list(group)
        found = [thawed(scenes[i]) for i in rows]
        replays.setdefault(sector, []).extend(found)
        if (airspace := found[0].airspace) is None:
            files, framing = [r.images[-1] for r in found], framing_of(caller.workspace, sector)
            images[rows] = read_pixels(caller.workspace, files, framing)
        else:
            states = pd.concat([replay.instant() for replay in found], ignore_index=True)
            built = build_scenes(states, airspace, np.array([replay.tick for replay in found]))
            images[rows], values[rows] = encode(built), indicators(built).to_numpy()
    sectors = np.array([scene.sector for scene in scenes])
    contexts = contexts_of(caller.workspace, replays) if in_context else {}
    if in_context and any(scene.encoding == ENCODING for scene in scenes):
        airspaces = [sector.airspace for sector in list_sectors(caller) if sector.airspace]
        contexts = contexts | recognised_contexts(
            images, sectors, set(sectors.tolist()) - set(contexts), airspaces
        )
    return Examples(
        images=images,
        encoding=scenes[0].encoding or ENCODING,
        indicators=values if all(scene.volumes for scene in scenes) else None,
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


def export_dataset(caller: Caller, name: str, folder: Path) -> None:
    find_dataset(caller, name)
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in _exported(caller, name):
        (folder / file).write_bytes(content)


def dataset_zip(caller: Caller, name: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file, content in _exported(caller, name):
            archive.writestr(file, content)
    return buffer.getvalue()


def _exported(caller: Caller, name: str) -> Iterator[tuple[str, bytes]]:
    examples = examples_of(caller, name, in_context=False)
    rows = []
    for number, (label, scene) in enumerate(labelled_scenes(caller, name)):
        file = f"{number + 1:06}-{file_stem(scene.sector)}.png"
        yield file, to_png(examples.images[number], examples.encoding)
        rows.append(
            {
                "file": file,
                "sector": scene.sector,
                scene.axis.value: scene.axis.written(scene.tick).item(),
                "level": label.level,
                "source": examples.source,
                "rule": label.rule,
                "votes": " ".join(
                    f"{rater}:{level}" for rater, level in sorted(label.votes.items())
                ),
                "evaluable": int(label.evaluable),
            }
        )
    yield "labels.csv", to_csv(pd.DataFrame(rows)).encode()
