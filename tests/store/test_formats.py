"""What a released version stored opens whole. Add a backup to `formats/` with each new revision,
and never change one that is there. They hold simulated traffic and simulated votes."""

from pathlib import Path

import pandas as pd
import pytest

from odm.airspace.sectors import Sector
from odm.store.backup import restore
from odm.store.database import REVISIONS
from odm.workflows.assess.replays import replay_at
from odm.workflows.assess.timeline import timeline_tables
from odm.workflows.base import accounts, models, sectors
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import list_centres
from odm.workflows.base.wording import level_wording
from odm.workflows.cases.cases import list_cases
from odm.workflows.plan.saved import saved_schemes
from odm.workflows.teach.examples import examples_of
from odm.workflows.teach.path import standing
from odm.workflows.voting import ballots, campaigns, consensus, pins
from tests.centre import PASSWORD, add_reports
from tests.configured import used
from tests.traffic import NOON_S


@pytest.mark.both_databases
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_released_workspace_opens_whole(caller, revision):
    restore(caller.workspace, Path(__file__).parent / "formats" / f"{revision}.zip")

    tracks = examples_of(caller, "tracks")
    assert tracks.levels.tolist() == [1, 2, 3, 4, 2, 3, 4, 5] and tracks.source == "simulated"
    assert tracks.indicators[:, 0].tolist() == [13, 14, 13, 11, 7, 9, 9, 11]
    assert examples_of(caller, "images").levels.tolist() == [1, 1, 1, 2]
    assert "a comment" in consensus.votes_table(caller, "people")["comment"].tolist()

    simulated = consensus.standing_votes(caller.workspace, "simulated")["scene"]
    neighbours = [consensus.case(caller, n, "simulated")[0] for n in sorted(simulated)[8:]]
    sizes = [(len(replay.states), len(replay.instant())) for replay in neighbours]
    assert sizes == (revision >= "0007") * [(35, 35), (181, 36)]  # from states that they share

    model = models.find_model(caller)
    [levels] = timeline_tables(caller, sectors.find_sectors(caller, ["AVALON"]), model)
    assert model.name == "model" and levels["aircraft"].tolist()[4:8] == [13, 14, 13, 11]

    voter = Caller(
        caller.home, caller.home, accounts.sign_in(caller.home, "controller-1", PASSWORD)
    )
    assert ballots.next_ballot(voter, *campaigns.own_campaigns(voter))[1] == ballots.Progress(1, 1)

    given_in = {each.name: each.votes for each in campaigns.list_campaigns(caller)}
    assert given_in.pop("Paused", None) == (0 if revision >= "0006" else None)
    assert list(given_in.values()) == [1]
    assert pins.pinned_levels(voter) == [2] * (revision >= "0006")
    assert standing(caller).candidate is None  # the model has been promoted

    cases = [(case.stretch, case.draft.title, case.draft.note) for case in list_cases(caller)]
    assert cases == (revision >= "0003") * [
        ("2026-06-01 06:00–06:03 UTC", "An overload", "Two lines\nof a note"),
        ("images 1–2", "Two images", ""),
    ]
    assert level_wording(caller).names[5] == ("Overload" if revision >= "0003" else "High")

    avalon = sectors.find_sectors(caller, ["AVALON"])
    planned = [
        table["aircraft"].tolist()[4:8] for table in timeline_tables(caller, avalon, planned=True)
    ]
    assert planned == (revision >= "0004") * [[13, 14, 13, 11]]

    configured = revision >= "0005"
    assert [each.sectors for each in list_centres(caller)[""].usable][:1] == configured * [
        ("NORTH",)
    ]
    assert used(caller) == configured * [("one", 0, 30), ("two", 30, 100)]
    saved = [
        (each.name, each.basis.rules.weight, each.basis.available[6], each.scheme[-1].end_s)
        for each in saved_schemes(caller, "")
    ]
    assert saved == configured * [("Mondays", 20, 2, 7 * 3600)]


def test_an_adjusted_sector_and_tracks_with_their_optional_columns_open_whole(caller):
    """Of six flights, one is excluded, one is below the floor, and one has a false ground flag.
    Two are 2.8 NM apart, and one levels off below another."""
    formats = Path(__file__).parent / "formats"
    volumes = (formats / "adjusted-volumes.json").read_text()
    sector = Sector.from_json("TMA", volumes)
    assert sector.volumes_json() == volumes
    sectors.save_sectors(caller, [sector])
    add_reports(caller, pd.read_parquet(formats / "optional-columns.parquet"))
    scene = replay_at(caller, *sectors.list_sectors(caller), NOON_S).scenes()
    assert scene.aircraft.query("inside")["icao24"].tolist() == list("cdef")
    assert scene.conflicts.empty
