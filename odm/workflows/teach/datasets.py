"""Training sets: named, immutable lists of frozen scenes with their labels."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.labels.consensus import DEFAULT_METHOD
from odm.levels import LEVELS
from odm.store.images import origin_of
from odm.store.schema import Campaign, Dataset, FrozenScene, Label
from odm.store.workspace import Workspace
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.names import checked_name, find_name, free_name
from odm.workflows.voting.consensus import (
    counted,
    labels_from,
    pools_with_votes,
    pseudonyms,
    rulings_of,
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
    campaigns: Sequence[str] = (),
    leave_out: Sequence[str] = (),
) -> list[str]:
    """Label the voted scenes from `start_s` to before `end_s`. Returns what was left out.

    It takes the votes given in `campaigns`, or else all, except those given in `leave_out`.
    """
    caller.supervisor()
    name = checked_name(name, "training set")
    pools = pools_with_votes(caller)
    pool = pool or next(iter(pools), "people")
    if pool not in pools:
        raise Refusal("There are no such votes yet. Vote on the Annotate page, or import labels.")
    notes = [
        f"The {other} votes are left out: sources never mix." for other in pools if other != pool
    ]
    pooled = standing_votes(caller.workspace, pool)
    votes, left_out = _of_campaigns(caller.workspace, pooled, campaigns, leave_out)
    votes = counted(_narrowed(votes, sectors, start_s, end_s))
    of_its_kind = pooled[kinds_of(pooled) == kinds_of(votes).iloc[0]]
    basis = basis_of(caller.workspace, of_its_kind, pool) | {"left_out": left_out}
    labels = labels_from(caller.workspace, votes, pool, method)
    # A minute was frozen twice if its tracks or its sector changed between two votes.
    ranked = labels.sort_values("votes", kind="stable")
    labels = ranked.drop_duplicates(["sector", "tick"], keep="last")
    if twice := len(ranked) - len(labels):
        notes.append(
            f"{plural(twice, 'minute was', 'minutes were')} rated in two versions. "
            "The one with more votes is used."
        )
    if copies := _copies(caller.workspace, labels):
        labels = labels.drop(index=copies)
        notes.append(
            f"Copies of images that are in another sequence are left out: {len(copies):,}."
        )
    alias = pseudonyms(caller.workspace, list(set(votes["rater"])))
    behind: dict[int, dict[str, int]] = {scene: {} for scene in votes["scene"]}
    for scene, rater, level in zip(votes["scene"], votes["rater"], votes["level"], strict=True):
        behind[scene][alias[rater]] = level
    with caller.workspace.write() as db:
        if not set(labels.index) <= set(db.scalars(select(FrozenScene.id))):
            raise Refusal("Some of these votes were removed meanwhile. Build the set again.")
        dataset = Dataset(
            name=free_dataset_name(db, name),
            basis=basis,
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


def free_dataset_name(db: Session, name: str, own: str | None = None) -> str:
    return free_name(name, db.scalars(select(Dataset.name)).all(), "training set", own)


def kinds_of(votes: pd.DataFrame) -> pd.Series:
    """For each vote, a key that it shares with those that can be in one set with it."""
    axes = votes["axis"].map({axis: axis.value for axis in Axis})
    return votes["encoding"].astype("string").fillna("tracks") + " " + axes.astype("string")


def basis_of(workspace: Workspace, votes: pd.DataFrame, pool: str) -> dict[str, Any]:
    """Of all the votes of one kind. Its digest changes with any of them, and with any ruling."""
    rulings = votes["scene"].map(rulings_of(workspace, pool)).fillna(0).astype("int64")
    content = votes[["scene", "rater", "level", "blind"]].assign(ruled=rulings).to_csv(index=False)
    digest = hashlib.sha256(content.encode()).hexdigest()
    return {"pool": pool, "kind": next(iter(kinds_of(votes)), None), "digest": digest}


def _of_campaigns(
    workspace: Workspace, votes: pd.DataFrame, only: Sequence[str], leave_out: Sequence[str]
) -> tuple[pd.DataFrame, list[int]]:
    """The chosen votes, and the ids of the campaigns that are left out."""
    with workspace.read() as db:
        ids = {each.name: each.id for each in db.scalars(select(Campaign).filter_by(solo=False))}
    taken, left_out = (
        {ids[find_name(name, ids, "campaign")] for name in names} for names in (only, leave_out)
    )
    if taken:
        votes, left_out = votes[votes["campaign"].isin(taken)], left_out | {*ids.values()} - taken
    if (votes := votes[~votes["campaign"].isin(left_out)]).empty:
        raise Refusal("That choice of campaigns leaves no vote.")
    return votes, sorted(left_out)


def _copies(workspace: Workspace, labels: pd.DataFrame) -> list[int]:
    """Numbered images that an earlier sequence has too, as when an export came back.

    With no time to keep the two together, a model would learn from one and be scored on the other.
    """
    if labels["sector"].nunique() < 2 or labels["axis"].iloc[0] is Axis.TIME:
        return []
    with workspace.read() as db:
        numbered = select(FrozenScene.id, FrozenScene.images).filter_by(axis=Axis.NUMBER)
        files = {scene: images[-1] for scene, images in db.execute(numbered)}
    labels = labels.sort_index()
    labels["origin"] = [origin_of(workspace, files[scene]) for scene in labels.index]
    return labels.index[labels.duplicated(["origin", "tick"])].tolist()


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
            "One set cannot mix kinds of image, or timed with merely numbered images. "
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
