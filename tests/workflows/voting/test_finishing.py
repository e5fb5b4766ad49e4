"""A campaign has a next scene for somebody, or it is finished."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from odm.errors import Refusal
from odm.workflows.base import accounts, sectors
from odm.workflows.voting import ballots, campaign_changes, campaigns, own_votes, pins
from odm.workflows.voting.campaigns import FINISHED, OPEN
from tests.centre import START_S, furnish, signed_in

ACTIONS = ["vote", "vote", "skip", "undo", "dispute", "withdraw", "pin"]
SCENES = 3


@pytest.fixture
def team(caller):
    furnish(caller, end_s=START_S + 3 * 3600)
    return [signed_in(caller, name) for name in "abc"]


def status(caller):
    return campaigns.list_campaigns(caller)[0]


@settings(
    max_examples=20,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.integers(1, 3),
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(ACTIONS)), min_size=4, max_size=14),
)
@example(3, [(0, "skip"), (1, "dispute"), (1, "withdraw"), (2, "vote"), (2, "undo")])
def test_whatever_people_do_it_has_a_scene_for_somebody_or_is_finished(caller, team, quota, steps):
    [sector], name = (
        sectors.find_sectors(caller, ["AVALON"]),
        str(len(campaigns.list_campaigns(caller))),
    )
    campaign = campaigns.start_campaign(
        caller, name, ["AVALON"], SCENES, votes_per_scene=quota, seed=0
    )
    receipts = {voter: [] for voter in team}

    def next_ballots():
        found = {v: b for v in team if (b := ballots.next_ballot(v, campaign)[0])}
        assert status(caller).state == (OPEN if found else FINISHED)
        return found

    for person, action in steps:
        ballot = next_ballots().get(voter := team[person])
        if action == "undo" and receipts[voter]:
            with suppress(ballots.Outdated):
                ballots.undo(voter, receipts[voter].pop())
        elif action == "withdraw" and (own := own_votes.own_votes(voter)):
            own_votes.withdraw_vote(voter, own[0].id)
        elif ballot and action == "dispute":
            ballots.disagree(voter, sector, ballot.replay.tick, 5)
        elif ballot and action == "pin":
            pins.pin(caller, ballot.replay, 1)
        elif ballot and action in ("vote", "skip"):
            receipts[voter].append(
                ballots.vote(voter, ballot.task_id, 2 if action == "vote" else None)
            )

    for _ in range(SCENES * len(team)):  # and every further vote brings it nearer to its end
        for voter, ballot in list(next_ballots().items())[:1]:
            ballots.vote(voter, ballot.task_id, 3)
    assert (status(caller).state, status(caller).waiting) == (FINISHED, 0)


def test_it_waits_only_for_people_who_can_sign_in(caller, team):
    signed_in(caller, "chief", "supervisor")
    campaign = campaigns.start_campaign(caller, "c", ["AVALON"], 1, members=list("abc"))
    for voter in team[:2]:
        ballots.vote(voter, ballots.next_ballot(voter, campaign)[0].task_id, 3)
    assert status(caller).state == OPEN
    accounts.change_account(caller, "c", active=False)
    assert (status(caller).state, status(caller).complete) == (FINISHED, 0)
    campaign_changes.edit_campaign(caller, campaign, "renamed all the same", 3, list("abc"))
    campaign_changes.edit_campaign(caller, campaign, "c", 3, [])
    assert status(caller).state == OPEN


def test_it_cannot_ask_for_more_votes_than_there_are_people(caller, team):
    with pytest.raises(Refusal, match="4 votes a scene need as many people, and only 3 people"):
        campaigns.start_campaign(caller, "c", ["AVALON"], 1, votes_per_scene=4)
    with pytest.raises(Refusal, match=r"only 2 people.*choose more"):
        campaigns.start_campaign(caller, "c", ["AVALON"], 1, votes_per_scene=3, members=["a", "b"])
    campaign = campaigns.start_campaign(caller, "c", ["AVALON"], 1)
    with pytest.raises(Refusal, match="as many people"):
        campaign_changes.edit_campaign(caller, campaign, "other", 4, [])
    assert (status(caller).name, status(caller).votes_per_scene) == ("c", 3)


def test_it_cannot_single_out_one_other_person(caller, team):
    chief = signed_in(caller, "chief", "supervisor")
    for members in (["a"], ["a", "chief"]):
        with pytest.raises(Refusal, match="would show you their votes"):
            campaigns.start_campaign(chief, "c", ["AVALON"], 1, members=members)
    own = campaigns.start_campaign(chief, "c", ["AVALON"], 1, members=["chief"])
    with pytest.raises(Refusal, match="would show you their votes"):
        campaign_changes.edit_campaign(chief, own, "c", 1, ["b"])
