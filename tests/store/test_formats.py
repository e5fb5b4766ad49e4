"""What a released version stored opens whole. Add a backup to `formats/` with each new revision,
and never change one that is there. They hold simulated traffic and simulated votes."""

from pathlib import Path

import pytest

from odm.store.backup import restore
from odm.store.database import REVISIONS
from odm.workflows import accounts, campaigns, consensus, datasets, models, sectors, voting
from odm.workflows.desk import Desk
from odm.workflows.timeline import timeline_tables
from tests.centre import PASSWORD


@pytest.mark.both_databases
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_released_workspace_opens_whole(desk, revision):
    restore(desk.workspace, Path(__file__).parent / "formats" / f"{revision}.zip")

    tracks = datasets.examples_of(desk, "tracks")
    assert tracks.levels.tolist() == [1, 2, 3, 4, 2, 3, 4, 5] and tracks.source == "simulated"
    assert tracks.indicators[:, 0].tolist() == [13, 14, 13, 11, 7, 9, 9, 11]
    assert datasets.examples_of(desk, "images").levels.tolist() == [1, 1, 1, 2]
    assert "a comment" in consensus.votes_table(desk, "people")["comment"].tolist()

    model = models.find_model(desk)
    [levels] = timeline_tables(desk, sectors.find_sectors(desk, ["AVALON"]), model)
    assert model.name == "model" and levels["aircraft"].tolist()[4:8] == [13, 14, 13, 11]

    voter = Desk(desk.home, desk.home, accounts.sign_in(desk.home, "controller-1", PASSWORD))
    assert voting.next_ballot(voter, *campaigns.own_campaigns(voter))[1] == voting.Progress(1, 1)
