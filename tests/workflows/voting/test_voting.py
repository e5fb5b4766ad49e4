import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.spreadsheet import to_csv
from odm.store.schema import VoteChange
from odm.workflows.assess.radar_views import replay_view
from odm.workflows.base import sectors
from odm.workflows.base.caller import audit_log
from odm.workflows.ingest import removal
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import datasets
from odm.workflows.teach.examples import examples_of
from odm.workflows.voting import ballots, campaign_changes, campaigns, consensus
from tests.centre import START_S, add_reports, reports, signed_in

pytestmark = pytest.mark.both_databases


@pytest.fixture
def campaign(centre, controller):
    signed_in(centre, "colleague")
    return campaigns.start_campaign(centre, "c", ["avalon", "BRIGADOON"], 8, seed=0)


def answer(caller, campaign, level, comment=""):
    ballot = ballots.next_ballot(caller, campaign)[0]
    ballots.vote(caller, ballot.task_id, level, comment)
    return ballot


def test_a_vote_sent_many_times_is_one_and_stands_until_it_is_taken_back(
    centre, controller, campaign
):
    ballot = ballots.next_ballot(controller, campaign)[0]
    with ThreadPoolExecutor(8) as pool:
        [receipt] = set(pool.map(lambda _: ballots.vote(controller, ballot.task_id, 2), range(8)))
    for second_tab in (4, None):
        with pytest.raises(ballots.Outdated, match="rated that scene 2"):
            ballots.vote(controller, ballot.task_id, second_tab)
    with pytest.raises(ballots.Outdated):
        ballots.undo(signed_in(centre, "b"), receipt)
    assert consensus.votes_table(centre, "people")["level"].tolist() == [2]

    assert ballots.undo(controller, receipt)[0].replay.tick == ballot.replay.tick
    assert consensus.pools_with_votes(centre) == []
    ballots.vote(controller, ballot.task_id, 4)
    with pytest.raises(ballots.Outdated, match="changed that answer"):
        ballots.undo(controller, receipt)
    with centre.workspace.read() as db:
        assert db.scalars(select(VoteChange.level).order_by(VoteChange.id)).all() == [2, None, 4]


def test_a_vote_after_seeing_the_models_level_is_not_blind_even_after_an_undo(
    centre, controller, campaign
):
    def kinds():
        return consensus.votes_table(centre, "people")[["level", "blind"]].to_numpy().tolist()

    ballot = ballots.next_ballot(controller, campaign)[0]
    receipt = ballots.vote(controller, ballot.task_id, 2)
    [sector] = sectors.find_sectors(centre, [ballot.replay.sector])
    ballots.disagree(controller, sector, ballot.replay.tick, 4)
    assert kinds() == [[2, True], [4, False]]
    assert ballots.next_ballot(controller, campaign)[1] == ballots.Progress(voted=1, left=7)
    assert campaigns.list_campaigns(centre)[0].votes == consensus.own_record(controller).votes == 1
    assert consensus.vote_summary(centre, "people").alpha is None  # nobody has a second opinion

    ballots.undo(controller, receipt)
    assert kinds() == [[4, False]]
    ballots.vote(controller, ballot.task_id, 3)
    assert kinds() == [[3, False]]


@pytest.mark.parametrize("level", [0, 6, 2.5, "3", True])
def test_only_a_level_is_a_vote(controller, campaign, level):
    with pytest.raises(Refusal, match="1 to 5"):
        answer(controller, campaign, level)


def test_started_scenes_come_first_and_finished_or_skipped_ones_never(centre, controller, campaign):
    second, third = signed_in(centre, "b"), signed_in(centre, "c")
    skipped = answer(controller, campaign, None)
    started = answer(controller, campaign, 3)
    assert ballots.next_ballot(controller, campaign)[1] == ballots.Progress(voted=1, left=6)
    assert answer(second, campaign, 3).task_id == started.task_id != skipped.task_id
    assert started.task_id not in {answer(third, campaign, 1).task_id for _ in range(7)}
    assert ballots.next_ballot(third, campaign) == (None, ballots.Progress(voted=7, left=0))
    [status] = campaigns.list_campaigns(centre)
    assert (status.scenes, status.complete, status.votes) == (8, 1, 9)


def test_only_members_vote_and_only_while_it_is_open(centre, controller):
    outsider, _ = signed_in(centre, "b"), signed_in(centre, "c")
    campaign = campaigns.start_campaign(
        centre, "c", ["AVALON"], 3, votes_per_scene=1, members=["Controller-1", "c"]
    )
    task = ballots.next_ballot(controller, campaign)[0].task_id
    assert campaigns.own_campaigns(outsider) == {}
    with pytest.raises(Refusal, match="not part"):
        ballots.vote(outsider, task, 1)
    campaign_changes.set_campaign_state(centre, campaign, campaigns.CLOSED)
    with pytest.raises(Refusal, match="closed"):
        ballots.vote(controller, task, 1)


def test_a_campaign_keeps_to_its_period_and_repeats_no_scene(centre, controller):
    period = {"start_s": START_S + 600, "end_s": START_S + 1140}
    ticks = []
    for name in "ab":
        campaign = campaigns.start_campaign(centre, name, ["AVALON"], 5, **period)
        ticks += [answer(controller, campaign, 1).replay.tick for _ in range(5)]
    assert sorted(ticks) == list(range(START_S + 600, START_S + 1141, 60))
    with pytest.raises(Refusal, match="No scene is left"):
        campaigns.start_campaign(centre, "c", ["AVALON"], 5, **period)


def test_the_replay_gives_away_no_time(controller, campaign):
    replay = ballots.next_ballot(controller, campaign)[0].replay
    a_year_on = replay.states.assign(time_s=replay.states["time_s"] + 31_000_020)
    moved = replace(replay, tick=replay.tick + 31_000_020, states=a_year_on)
    assert json.dumps(replay_view(controller, replay)) == json.dumps(replay_view(controller, moved))


def test_a_controller_sees_their_own_votes_and_no_colleagues(centre, controller, campaign):
    colleague = signed_in(centre, "b")
    answer(colleague, campaign, 3), answer(colleague, campaign, 4)
    assert consensus.voted_levels(controller).empty
    answer(controller, campaign, 1)
    assert consensus.voted_levels(controller)["level"].tolist() == [1]
    assert len(consensus.voted_levels(centre)) == 2


def test_what_was_rated_outlasts_imports_redrawing_and_removal(centre, controller, campaign):
    for level in (1, 2, 3, 4):
        answer(controller, campaign, level)
    datasets.build_dataset(centre, "before")
    before = examples_of(centre, "before")
    replay = replay_view(controller, ballots.next_ballot(controller, campaign)[0].replay)

    add_reports(centre, reports().assign(icao24=lambda r: "x" + r["icao24"]))
    sectors.save_sectors(centre, [replace(demo_sectors()[2], name="AVALON")])
    removal.remove_import(centre, 1)
    removal.remove_sector(centre, "BRIGADOON")

    datasets.build_dataset(centre, "after")
    for name in ("before", "after"):
        after = examples_of(centre, name)
        assert np.array_equal(after.images.squares(), before.images.squares())
        assert after.images[0].any()
        assert np.array_equal(after.levels, before.levels)
    assert replay_view(controller, ballots.next_ballot(controller, campaign)[0].replay) == replay


def test_a_tie_is_listed_until_a_supervisor_rules(centre, controller, campaign):
    answer(controller, campaign, 2, "=1+1")
    answer(signed_in(centre, "b"), campaign, 3)
    labels = consensus.vote_summary(centre, "people").labels
    [scene] = labels.index[labels["disputed"]]
    assert consensus.case(centre, int(scene), "people")[1] == [(2, "=1+1"), (3, "")]
    datasets.build_dataset(centre, "provisional")
    consensus.rule(centre, int(scene), "people", 5)
    datasets.build_dataset(centre, "ruled")

    [(provisional, _)], [(ruled, _)] = (
        datasets.labelled_scenes(centre, n) for n in ("provisional", "ruled")
    )
    assert provisional.level in (2, 3) and provisional.rule == "reliability"
    assert (ruled.level, ruled.rule, sorted(ruled.votes.values())) == (5, "ruling", [2, 3])
    assert audit_log(centre)[0].action.startswith("Ruled level 5")
    exported = to_csv(consensus.votes_table(centre, "people"))
    assert "'=1+1" in exported and "controller-1" not in exported + str(ruled.votes)
    with pytest.raises(Refusal, match="already"):
        datasets.build_dataset(centre, "Ruled")


def test_only_blind_votes_on_randomly_drawn_scenes_may_score_a_model(centre, controller):
    sector = sectors.list_sectors(centre)[0]
    campaigns.draw_more(controller, sector)
    own = campaigns.solo_campaign(controller, sector)
    drawn, looked_up = (answer(controller, own, 2).replay.tick for _ in range(2))
    ballots.disagree(controller, sector, looked_up, 4)
    assert campaigns.send_to_campaign(centre, [("BRIGADOON", START_S + 600)] * 2, "look") == 1
    answer(controller, *campaigns.own_campaigns(controller), 3)
    ballots.disagree(controller, sectors.list_sectors(centre)[1], START_S + 600, 5)

    datasets.build_dataset(centre, "set")
    examples = examples_of(centre, "set")
    assert examples.levels.tolist() == [2, 2, 5]
    assert examples.ticks[examples.evaluable].tolist() == sorted([drawn, looked_up])
    behind = [list(label.votes.values()) for label, _ in datasets.labelled_scenes(centre, "set")]
    assert behind == [[2], [2], [5]]

    ballots.disagree(signed_in(centre, "b"), sector, drawn, 5)
    labels = consensus.vote_summary(centre, "people").labels.query("evaluable").set_index("tick")
    assert labels.loc[drawn, ["level", "disputed"]].tolist() == [2, True]


def test_own_record_compares_with_colleagues_alone(centre, controller):
    colleague = signed_in(centre, "b")
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 10)
    for level in [3] * 5 + [4] * 5:
        answer(controller, campaign, level), answer(colleague, campaign, 3)
    assert consensus.own_record(controller) == consensus.OwnRecord(10, 10, 0.5, 0.5)
    assert consensus.own_record(colleague).bias == -0.5


def test_simulated_votes_never_mix_with_peoples(centre, controller, tmp_path):
    (file := tmp_path / "votes.csv").write_text(
        "sector,time,rater,level\navalon,2026-06-01T05:00Z,controller-1,5\n"
        "AVALON,2026-06-01T05:10Z,sim,L-4\nAVALON,2026-06-01T20:00Z,sim,1\n"
    )
    summary = import_votes(centre, file, simulated=True)
    assert summary.dropped["no data at that time, first in row 4"] == 1
    assert import_votes(centre, file, simulated=True).known
    ballots.disagree(controller, sectors.list_sectors(centre)[0], START_S + 1800, 1)

    assert "simulated votes are left out" in datasets.build_dataset(centre, "people")[0]
    datasets.build_dataset(centre, "panel", pool="simulated")
    found = {name: examples_of(centre, name) for name in ("people", "panel")}
    assert (found["people"].source, found["people"].levels.tolist()) == ("people", [1])
    assert (found["panel"].source, found["panel"].levels.tolist()) == ("simulated", [5, 4])


def test_a_votes_file_with_an_unknown_sector_changes_nothing(centre, tmp_path):
    (file := tmp_path / "votes.csv").write_text(
        "sector,time,rater,level\nAVALON,2026-06-01T05:00Z,a,5\nNORTH,2026-06-01T05:00Z,a,5\n"
    )
    with pytest.raises(Refusal, match=r"votes.csv, row 3: .*'NORTH'"):
        import_votes(centre, file)
    assert consensus.pools_with_votes(centre) == []


def test_people_who_vote_at_once_share_out_the_scenes(centre, campaign):
    voters, cast = [signed_in(centre, f"voter {i}") for i in range(4)], 0
    while taken := [(v, b) for v in voters if (b := ballots.next_ballot(v, campaign)[0])]:
        for voter, ballot in taken:
            ballots.vote(voter, ballot.task_id, 3)
        cast += len(taken)
        assert cast <= 8 * 2
    assert cast == 8 * 2


def test_a_withdrawn_ballot_never_lands_on_another_scene(centre, controller):
    sector = sectors.list_sectors(centre)[0]
    campaigns.draw_more(controller, sector)
    ballot = ballots.next_ballot(controller, campaigns.solo_campaign(controller, sector))[0]
    sectors.save_sectors(centre, [replace(demo_sectors()[2], name="avalon")])
    campaigns.start_campaign(centre, "new", ["BRIGADOON"], 30)
    assert len(sectors.list_sectors(centre)) == 2
    with pytest.raises(ballots.Outdated, match="withdrawn"):
        ballots.vote(controller, ballot.task_id, 5)
