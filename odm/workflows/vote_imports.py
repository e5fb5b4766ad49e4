"""Bringing votes that were cast elsewhere into the workspace."""

from pathlib import Path

import pandas as pd
from sqlalchemy import select

from odm.airspace.readers.recordings import ReadOptions
from odm.airspace.readers.votes import read_votes
from odm.errors import Refusal
from odm.store.tables import Account, FrozenScene, Vote
from odm.times import spoken
from odm.workflows.desk import Desk, record
from odm.workflows.imports import Summary
from odm.workflows.names import checked_name
from odm.workflows.scenes import frozen, keep, shots
from odm.workflows.sectors import find_sectors
from odm.workflows.voting import PEOPLE, cast


def import_votes(
    desk: Desk,
    path: Path,
    options: ReadOptions | None = None,
    *,
    simulated: bool = False,
    preview: bool = False,
) -> Summary:
    """Freeze each vote's scene from the workspace's data, and store the vote with it."""
    user, options = desk.supervisor(), options or ReadOptions()
    votes = read_votes(path, options.timezone, options.date_order)
    votes["source"] = "simulated" if simulated else votes["source"].replace("", PEOPLE)
    votes["rater"] = votes["rater"].map(_spellings(desk, votes["rater"]))
    scenes = _frozen_scenes(desk, path, votes)
    found = pd.MultiIndex.from_frame(votes[["sector", "tick"]]).isin(list(scenes))
    if not found.any():
        raise Refusal(
            f"{path.name}: the workspace has no data at the time of any of these votes. "
            "Import the tracks or images first, and check that the times are UTC."
        )
    rows = list(
        votes[found]
        .drop_duplicates(["sector", "tick", "rater", "source"], keep="last")
        .itertuples()
    )
    changed = 0
    with desk.workspace.write(keep=not preview) as db:
        # A vote that is here already stays on the scene that it froze, whatever was imported since.
        stored = select(
            FrozenScene.sector, FrozenScene.tick, Vote.rater, Vote.source, Vote.scene_id
        )
        known = {tuple(row[:4]): row[4] for row in db.execute(stored.join(Vote))}
        ids: dict[tuple[str, int], int] = {}
        for vote in rows:
            place = (vote.sector, vote.tick)
            if not (scene_id := known.get((*place, vote.rater, vote.source)) or ids.get(place)):
                scene_id = ids[place] = keep(db, scenes[place])
            details = {"source": vote.source, "blind": vote.blind, "at_random": True}
            changed += cast(db, scene_id, vote.rater, vote.level, vote.comment, **details)
        if changed:
            record(db, user, f"Imported {changed:,} votes from {path.name}")
    used, lacking = votes[found], votes.loc[~found, "row"]
    timed = bool(used["timed"].all())
    return Summary(
        path.name,
        content=f"{len(rows):,} votes ({', '.join(sorted(set(used['source'])))}) by "
        f"{used['rater'].nunique():,} raters on {len(scenes):,} scenes, {changed:,} new or changed",
        period=f"{spoken(used['tick'].min(), timed)} to {spoken(used['tick'].max(), timed)}",
        sectors=", ".join(dict.fromkeys(used["sector"])),
        dropped={
            f"no data at that time, first in row {lacking.min()}": len(lacking),
            "the same rater voted again on that scene further down": len(used) - len(rows),
        },
        known=not changed,
    )


def _spellings(desk: Desk, raters: pd.Series) -> dict[str, str]:
    """One spelling for each person: their account's, or the first one met."""
    with desk.home.read() as db, desk.workspace.read() as votes:
        known = [*votes.scalars(select(Vote.rater).distinct()), *db.scalars(select(Account.name))]
    by_fold = {name.casefold(): name for name in known}
    names = {rater: checked_name(rater, "rater") for rater in raters.unique()}
    return {rater: by_fold.setdefault(name.casefold(), name) for rater, name in names.items()}


def _frozen_scenes(
    desk: Desk, path: Path, votes: pd.DataFrame
) -> dict[tuple[str, int], FrozenScene]:
    """By sector and tick. Also respells `votes["sector"]` as the workspace has it."""
    sectors = {}
    for written, group in votes.groupby("sector", sort=False):
        where = f"{path.name}, row {group['row'].iloc[0]}"
        try:
            [sectors[written]] = find_sectors(desk, [str(written)])
        except Refusal as refusal:
            raise Refusal(f"{where}: {refusal}") from None
        if (group["timed"] != sectors[written].timed).any():
            kind = "times" if sectors[written].timed else "image numbers, in a column 'index'"
            raise Refusal(f"{where}: the scenes of '{written}' are known by their {kind}.")
    votes["sector"] = votes["sector"].map({written: s.name for written, s in sectors.items()})
    return {
        (sector.name, shot.tick): frozen(shot)
        for sector in set(sectors.values())
        for shot in shots(desk, sector, votes.loc[votes["sector"] == sector.name, "tick"].tolist())
    }
