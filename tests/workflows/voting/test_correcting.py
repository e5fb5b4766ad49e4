from types import SimpleNamespace

import pytest

from odm.errors import Refusal
from odm.workflows.base import sectors
from odm.workflows.base.caller import audit_log
from odm.workflows.teach import datasets
from odm.workflows.voting import ballots, campaigns, consensus, own_votes, pins, practice
from odm.workflows.voting import campaign_changes as changes
from odm.workflows.voting.campaigns import CLOSED, FINISHED, OPEN, PAUSED
from tests.centre import START_S, signed_in

pytestmark = pytest.mark.both_databases
FOUR_MINUTES = {"start_s": START_S + 600, "end_s": START_S + 780}


def rate(voter, campaign, *levels):
    """The ballots that were answered."""
    answered = []
    for level in levels:
        answered.append(ballots.next_ballot(voter, campaign)[0])
        ballots.vote(voter, answered[-1].task_id, level, "said")
    return answered


def levels(caller):
    return sorted(consensus.votes_table(caller, "people")["level"])


def logged(caller, count):
    return [entry.action for entry in audit_log(caller)[:count]][::-1]


def test_a_campaign_is_renamed_extended_paused_and_closed(centre, controller):
    def state():
        return campaigns.list_campaigns(centre)[-1].state

    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 1, **FOUR_MINUTES)
    rate(controller, campaign, 2)
    assert state() == FINISHED
    changes.edit_campaign(centre, campaign, "Peaks", 1, [])
    assert campaigns.extend_campaign(centre, campaign, ["AVALON"], 9, **FOUR_MINUTES) == 3
    assert state() == OPEN
    task = ballots.next_ballot(controller, campaign)[0].task_id

    changes.set_campaign_state(centre, campaign, PAUSED)
    assert state() == PAUSED and campaigns.own_campaigns(controller) == {}
    with pytest.raises(ballots.Outdated, match="paused"):
        ballots.vote(controller, task, 1)
    with pytest.raises(Refusal, match="No scene is left"):
        campaigns.start_campaign(centre, "d", ["AVALON"], 9, **FOUR_MINUTES)
    changes.set_campaign_state(centre, campaign, CLOSED)
    assert logged(centre, 4) == [
        "Renamed the campaign c to Peaks",
        "Added 3 scenes to the campaign Peaks",
        "Paused the campaign Peaks",
        "Closed the campaign Peaks",
    ]
    other = campaigns.start_campaign(centre, "d", ["AVALON"], 9, **FOUR_MINUTES)
    with pytest.raises(Refusal, match="already"):
        changes.edit_campaign(centre, other, "PEAKS", 1, [])
    changes.set_campaign_state(centre, campaign, OPEN)
    ballots.vote(controller, task, 1)


def test_a_set_takes_or_leaves_out_campaigns_and_deleting_one_takes_votes_only_if_asked(
    centre, controller
):
    def built(name, **choice):
        datasets.build_dataset(centre, name, **choice)
        return sorted(label.level for label, _ in datasets.labelled_scenes(centre, name))

    trial, real = (
        campaigns.start_campaign(centre, name, ["AVALON"], 3) for name in ("Trial", "Real")
    )
    rate(controller, trial, 1, 1), rate(controller, real, 2)
    ballots.disagree(controller, sectors.list_sectors(centre)[1], START_S + 600, 5)
    assert built("without", leave_out=["trial"]) == [2, 5]
    assert built("only", campaigns=["trial"]) == [1, 1]
    with pytest.raises(Refusal, match="leaves no vote"):
        built("none", campaigns=["Real"], leave_out=["Real"])

    changes.delete_campaign(centre, real)
    with pytest.raises(Refusal, match="now has 2 votes, not 1"):
        changes.delete_campaign(centre, trial, votes=1)
    assert levels(centre) == [1, 1, 2, 5]
    changes.delete_campaign(centre, trial, votes=2)
    assert levels(centre) == [2, 5] and campaigns.list_campaigns(centre) == []
    assert len(datasets.labelled_scenes(centre, "only")) == 2
    assert logged(centre, 2) == [
        "Deleted the campaign Real, keeping its votes",
        "Deleted the campaign Trial, with its 2 votes",
    ]


def test_a_ruling_is_changed_and_withdrawn(centre, controller):
    rate(controller, campaigns.start_campaign(centre, "c", ["AVALON"], 1), 2)
    [scene] = consensus.vote_summary(centre, "people").labels.index.tolist()
    for ruling, label in ((4, 4), (5, 5), (5, 5), (None, 2), (None, 2)):
        consensus.rule(centre, scene, "people", ruling)
        assert consensus.vote_summary(centre, "people").labels["level"].tolist() == [label]
    assert [action.split()[0] for action in logged(centre, 3)] == ["Ruled", "Changed", "Withdrew"]


def test_only_its_rater_changes_a_vote_and_the_log_does_not_say_who(centre, controller):
    other = signed_in(centre, "b", "supervisor")
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 2)
    first, _ = rate(controller, campaign, 1, 2)
    newer, older = own_votes.own_votes(controller)
    assert (newer.level, newer.campaign, newer.scene) == (2, "c", None)
    assert own_votes.own_votes(other) == []
    for action, *more in (
        (own_votes.change_vote, 5),
        (own_votes.withdraw_vote,),
        (own_votes.replay_of,),
    ):
        with pytest.raises(Refusal, match="no such vote"):
            action(other, newer.id, *more)

    own_votes.change_vote(controller, newer.id, 3, "on second thoughts")
    assert levels(centre) == [1, 3] and campaigns.list_campaigns(centre)[0].votes == 2
    [sector] = sectors.find_sectors(centre, ["AVALON"])
    ballots.disagree(controller, sector, first.replay.tick, 4)
    with pytest.raises(Refusal, match="no longer change its level"):
        own_votes.change_vote(controller, older.id, 4)
    own_votes.withdraw_vote(
        controller, own_votes.disagreements(controller, sector)[first.replay.tick].id
    )
    own_votes.withdraw_vote(controller, newer.id)
    assert levels(centre) == [1] and ballots.next_ballot(controller, campaign)[0] is None
    assert {(entry.actor, "AVALON" in entry.action) for entry in audit_log(centre)[:3]} == {
        ("a rater", False)
    }


def test_a_comment_outlasts_an_undo_and_a_new_tab(centre, controller):
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 1)
    task = ballots.next_ballot(controller, campaign)[0].task_id
    receipt = ballots.vote(controller, task, 2, "two crossings")
    assert ballots.undo(controller, receipt)[0].comment == "two crossings"
    assert ballots.next_ballot(controller, campaign)[0].comment == "two crossings"


def test_an_example_is_never_put_to_the_vote_again(centre, controller):
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 1, **FOUR_MINUTES)
    ballot = ballots.next_ballot(controller, campaign)[0]
    pins.pin(centre, ballot.replay, 2), pins.pin(centre, ballot.replay, 3)
    assert pins.pinned_levels(controller) == [3]
    assert pins.example_of(controller, 3).tick == ballot.replay.tick
    pins.unpin(centre, 3)
    assert pins.example_of(controller, 3) is None
    with pytest.raises(ballots.Outdated, match="has been shown"):
        ballots.vote(controller, ballot.task_id, 3)
    changes.delete_campaign(centre, campaign)
    campaigns.start_campaign(centre, "d", ["AVALON"], 4, **FOUR_MINUTES)
    assert campaigns.list_campaigns(centre)[0].scenes == 3


def test_practice_shows_no_consensus_that_one_could_still_vote_on(centre, controller):
    anna, ben = signed_in(centre, "anna"), signed_in(centre, "ben")
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 4, votes_per_scene=3)
    rate(anna, campaign, 2, 4, 1, 3), rate(ben, campaign, 2, 4, 5)
    assert practice.practice_round(controller) == []  # the campaign wants a third vote on each
    on_screen = ballots.next_ballot(controller, campaign)[0]
    scenes = consensus.vote_summary(centre, "people").labels.index.tolist()
    with pytest.raises(ballots.Outdated):
        practice.practise(controller, scenes[0], 1)

    changes.edit_campaign(centre, campaign, "c", 2, [])
    before = consensus.votes_table(centre, "people")
    assert practice.practice_round(anna) == [] and practice.is_new_to_rating(controller)
    settled = practice.practice_round(controller)  # neither the disputed nor the single vote
    assert sorted(practice.practise(controller, scene, 1) for scene in settled) == [2, 4]
    assert consensus.votes_table(centre, "people").equals(before)
    assert (
        consensus.pools_with_votes(centre) == ["people"] and own_votes.own_votes(controller) == []
    )

    changes.edit_campaign(centre, campaign, "c", 3, [])
    assert ballots.next_ballot(controller, campaign)[1] == ballots.Progress(voted=0, left=2)
    with pytest.raises(ballots.Outdated, match="has been shown"):
        ballots.vote(controller, on_screen.task_id, 2)


def test_the_pace_is_ones_own_and_leaves_out_breaks(centre, controller, monkeypatch):
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 8)
    assert own_votes.own_pace_s(controller) == own_votes.USUAL_PACE_S
    for now_s in (0, 6, 12, 18, 3000, 3006, 3012):
        monkeypatch.setattr("odm.store.schema.time", SimpleNamespace(time=lambda at=now_s: at))
        rate(controller, campaign, 3)
    assert own_votes.own_pace_s(controller) == 6
