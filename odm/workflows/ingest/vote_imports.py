"""Bringing votes that were cast elsewhere into the workspace."""

import dataclasses
import hashlib
from pathlib import Path

import pandas as pd
from sqlalchemy import select

from odm.axis import Axis
from odm.errors import Refusal
from odm.sources.files import fingerprint
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.sources.votes import read_votes
from odm.store.schema import IMPORTED, FrozenScene, Vote
from odm.words import plural
from odm.workflows.assess.replays import frozen, keep, replays
from odm.workflows.base.caller import LOCAL, Caller, record
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import StoredSector, find_sectors
from odm.workflows.ingest.imports import History, Summary
from odm.workflows.voting.ballots import cast
from odm.workflows.voting.consensus import pseudonyms
from odm.workflows.voting.waiting import PEOPLE

_PLACE = ["sector", "tick", "source"]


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
    scenes = {
        (sector.name, replay.tick): frozen(replay)
        for sector in set(sectors.values())
        for replay in replays(
            caller, sector, votes.loc[votes["sector"] == sector.name, "tick"].tolist()
        )
    }
    found = pd.MultiIndex.from_frame(votes[["sector", "tick"]]).isin(list(scenes))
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
        content=f"{plural(len(rows), 'vote')} ({', '.join(sorted(set(rows['source'])))}) by "
        f"{plural(rows['rater'].nunique(), 'rater')} on {plural(len(scenes), 'scene')}",
        period=f"{axis.spoken(rows['tick'].min())} to {axis.spoken(rows['tick'].max())}",
        sectors=", ".join(dict.fromkeys(rows["sector"])),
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
    history = History(caller, preview=preview, replace=replace)
    # A workspace's own export is no new reading of an earlier file.
    summary = history.compare(summary, digest, agrees=lambda _: bool(here.all()))
    if here.all() or summary.known:
        history.remove_replaced()
        return dataclasses.replace(summary, known=True)
    with caller.workspace.write(keep=not preview) as db:
        import_id = history.add(db, summary, digest)
        record(db, user, f"Imported {plural((~here).sum(), 'vote')} from {path.name}")
        # A vote that is here already stays on the scene that it froze, whatever was imported since.
        stored = select(
            FrozenScene.sector, FrozenScene.tick, Vote.rater, Vote.source, Vote.scene_id
        )
        known = {tuple(row[:4]): row[4] for row in db.execute(stored.join(Vote))}
        ids: dict[tuple[str, int], int] = {}
        for vote in rows[~here].itertuples():
            place = (vote.sector, vote.tick)
            scene_id = known.get((*place, IMPORTED + vote.rater, vote.source)) or ids.get(place)
            if not scene_id:
                scene_id = ids[place] = keep(db, scenes[place])
            details = {
                "source": vote.source,
                "blind": vote.blind,
                "at_random": vote.drawn_at_random,
            }
            cast(db, scene_id, vote.rater, vote.level, vote.comment, import_id=import_id, **details)
    history.remove_replaced()
    return summary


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
    written = list(rows.assign(rater=rows["rater"].str.lower())[[*_PLACE, "rater"]].to_numpy())
    in_file = set(map(tuple, written))
    levels = {(*vote[:3], alias[vote.rater]): vote.level for vote in stored}
    unaccounted = {key[:3] for key, level in levels.items() if level and key not in in_file}
    ours = set(alias.values())
    return pd.Series(
        [
            key in levels or (key[3] in ours and key[:3] in unaccounted)
            for key in map(tuple, written)
        ],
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
