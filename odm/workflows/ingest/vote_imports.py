"""Bringing votes that were cast elsewhere into the workspace."""

import dataclasses
import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import select

from odm.axis import Axis
from odm.errors import Refusal
from odm.sources.files import fingerprint
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.sources.votes import read_votes
from odm.store.imported_votes import cast_staged, stage_votes
from odm.store.schema import IMPORTED, FrozenScene, Vote
from odm.words import plural
from odm.workflows.assess.replays import Frozen, all_frozen, keep_all
from odm.workflows.base.caller import LOCAL, Caller, record
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import StoredSector, find_sectors
from odm.workflows.ingest.imports import History, Summary
from odm.workflows.voting.ballots import checked_comment
from odm.workflows.voting.consensus import pseudonyms
from odm.workflows.voting.waiting import PEOPLE

_PLACE = ["sector", "tick", "source"]
_SCENES_A_TURN = 100  # which take about as long to write as one vote


def import_votes(
    caller: Caller,
    path: Path,
    options: ReadOptions = NO_OPTIONS,
    *,
    simulated: bool = False,
    preview: bool = False,
    replace: bool | None = None,
) -> Summary:
    """Freeze each vote's scene from the workspace's data, and store the vote with it.

    Nothing that this stores or says depends on whether a rater's name is an account's.
    """
    caller.supervisor()
    with caller.workspace.keeping_files():  # its scenes and their images, until they have votes
        return _import_votes(caller, path, options, simulated, preview, replace)


def _import_votes(
    caller: Caller,
    path: Path,
    options: ReadOptions,
    simulated: bool,
    preview: bool,
    replace: bool | None,
) -> Summary:
    user = caller.supervisor()
    votes, notes = read_votes(path, options)
    votes["source"] = "simulated" if simulated else votes["source"].replace("", PEOPLE)
    votes["rater"] = votes["rater"].map(_spellings(caller, votes["rater"]))
    sectors = _sectors(caller, path, votes)
    votes["sector"] = votes["sector"].map({written: s.name for written, s in sectors.items()})
    # Airspace has a scene a minute, so a vote at 12:00:37 is on that of 12:00.
    late = (
        votes["tick"] % 60 * votes["sector"].isin([s.name for s in sectors.values() if s.volumes])
    )
    votes["tick"] -= late
    named = {sector.name: sector for sector in sectors.values()}
    wanted = {named[str(name)]: own.unique() for name, own in votes.groupby("sector")["tick"]}
    scenes = {scene[:2]: scene for scene in all_frozen(caller, wanted)}
    found = pd.Series([place in scenes for place in _tuples(votes, ["sector", "tick"])])
    if not found.any():
        raise Refusal(
            f"{path.name}: the workspace has no data at the time of any of these votes. "
            "Import the tracks or images first, and check that the times are UTC."
        )
    used, lacking = votes[found], votes.loc[~found, "row"]
    rows = used.drop_duplicates([*_PLACE, "rater", "blind"], keep="last").drop(columns="row")
    here = _exported_from_here(caller, rows)
    axis = Axis.of(timed=bool(used["axis"].eq(Axis.TIME).all()))
    summary = Summary(
        path.name,
        content=f"{plural(len(rows), 'vote')} ({', '.join(sorted(rows['source'].unique()))}) by "
        f"{plural(rows['rater'].nunique(), 'rater')} on {plural(len(scenes), 'scene')}",
        period=f"{axis.spoken(rows['tick'].min())} to {axis.spoken(rows['tick'].max())}",
        sectors=", ".join(rows["sector"].unique()),
        dropped={
            f"no data at that time, first in row {lacking.min()}": len(lacking),
            "the same rater voted again on that scene further down": len(used) - len(rows),
            "exported from this workspace, which has them already": int(here.sum()),
        },
        notes=notes + ["Times within a minute were read as that minute."] * bool(late.any()),
        fingerprint=fingerprint(path.read_bytes()),
    )
    # Workspaces store this digest, so what it covers is part of their format.
    content = rows.assign(axis=rows["axis"].eq(Axis.TIME)).rename(columns={"axis": "timed"})
    digest = hashlib.sha256(content.to_csv(index=False).encode()).hexdigest()
    with caller.workspace.lock("votes"):  # one import at a time. Voting goes on
        history = History(caller, preview=preview, replace=replace)
        # A workspace's own export is no new reading of an earlier file.
        summary = history.compare(summary, digest, agrees=lambda _: bool(here.all()))
        if here.all() or summary.known:
            history.remove_replaced()
            return dataclasses.replace(summary, known=True)
        new = rows[~here]
        comments = {text: checked_comment(text) for text in new["comment"].unique()}
        if preview:
            return summary
        ids = _kept(caller, new, scenes.values())
        new = new.assign(comment=new["comment"].map(comments), scene_id=ids)
        with caller.workspace.write(prepare=lambda connection: stage_votes(connection, new)) as db:
            import_id = history.add(db, summary, digest)
            record(db, user, f"Imported {plural(len(new), 'vote')} from {path.name}")
            cast_staged(db, import_id)
        history.remove_replaced()
    return summary


def _tuples(votes: pd.DataFrame, columns: list[str]) -> list[tuple[Any, ...]]:
    return list(zip(*(votes[name].to_numpy().tolist() for name in columns), strict=True))


def _kept(caller: Caller, votes: pd.DataFrame, scenes: Iterable[Frozen]) -> list[int]:
    """The id of each vote's scene, which is stored now, in turns between which others can write.

    A scene without votes shows nowhere. If the import fails, it goes with the unused files.
    """
    # A vote that is here already stays on the scene that it froze, whatever was imported since.
    stored = select(FrozenScene.sector, FrozenScene.tick, Vote.source, Vote.rater, Vote.scene_id)
    with caller.workspace.read() as db:
        known = {row[:4]: row[4] for row in db.execute(stored.join(Vote))}
    keys = _tuples(votes.assign(rater=IMPORTED + votes["rater"]), [*_PLACE, "rater"])
    places = {key[:2] for key in keys if key not in known}
    ids: dict[tuple[str, int], int] = {}
    for turn in _turns(scene for scene in scenes if scene[:2] in places):
        with caller.workspace.write(durable=False) as db:
            ids.update(zip((scene[:2] for scene in turn), keep_all(db, turn), strict=True))
    return [known.get(key) or ids[key[:2]] for key in keys]


def _turns(scenes: Iterable[Frozen]) -> Iterator[list[Frozen]]:
    """Scenes that share their states go in one turn, or those would be stored twice."""
    turn: list[Frozen] = []
    for _, sharing in groupby(scenes, lambda scene: scene.states or scene.tick):
        turn += sharing
        if len(turn) >= _SCENES_A_TURN:
            yield turn
            turn = []
    yield from [turn] * bool(turn)


def _spellings(caller: Caller, raters: pd.Series) -> dict[str, str]:
    """One spelling for each imported rater: the first one met."""
    with caller.workspace.read() as db:
        stored = db.scalars(select(Vote.rater).distinct()).all()
    known = [rater.removeprefix(IMPORTED) for rater in stored if rater.startswith(IMPORTED)]
    by_fold = {name.casefold(): name for name in known}
    names = {rater: checked_name(rater, "rater") for rater in raters.unique()}
    return {rater: by_fold.setdefault(name.casefold(), name) for rater, name in names.items()}


def _exported_from_here(caller: Caller, rows: pd.DataFrame) -> pd.Series:
    """The rows that stand for a vote in this workspace, whatever has become of either since.

    Two kinds of vote once had another pseudonym: the local user's, and those imported before
    revision 0002. To match those by name would tell whose pseudonym it is. So a row also stands
    for any vote on its scene that no other row accounts for.
    """
    query = select(FrozenScene.sector, FrozenScene.tick, Vote.source, Vote.rater, Vote.level)
    with caller.workspace.read() as db:
        stored = db.execute(query.join(Vote)).all()
    raters = {vote.rater for vote in stored}
    former = {LOCAL.name, *(rater.removeprefix(IMPORTED) for rater in raters)}
    alias = pseudonyms(caller.workspace, [*raters, *former])
    written = _tuples(rows.assign(rater=rows["rater"].str.lower()), [*_PLACE, "rater"])
    in_file = set(written)
    levels = {(*vote[:3], alias[vote.rater]): vote.level for vote in stored}
    unaccounted = {key[:3] for key, level in levels.items() if level and key not in in_file}
    ours = set(alias.values())
    return pd.Series(
        [key in levels or (key[3] in ours and key[:3] in unaccounted) for key in written],
        rows.index,
    )


def _sectors(caller: Caller, path: Path, votes: pd.DataFrame) -> dict[str, StoredSector]:
    """By their names as the file writes them."""
    sectors = {}
    for written, group in votes.groupby("sector", sort=False):
        where = f"{path.name}, row {group['row'].iloc[0]}"
        try:
            [sectors[written]] = find_sectors(caller, [str(written)])
        except Refusal as refusal:
            raise Refusal(f"{where}: {refusal}") from None
        if (group["axis"] != sectors[written].axis).any():
            kind = "times" if sectors[written].axis.timed else "image numbers, in a column 'index'"
            raise Refusal(f"{where}: the scenes of '{written}' are known by their {kind}.")
    return sectors
