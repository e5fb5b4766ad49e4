"""Correcting a campaign: its terms, pausing, closing and deleting it."""

from collections.abc import Sequence

from sqlalchemy import delete
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store.schema import Vote
from odm.words import plural
from odm.workflows.base.caller import Caller, record
from odm.workflows.voting.campaigns import (
    CLOSED,
    OPEN,
    PAUSED,
    checked_members,
    free_campaign_name,
    group_campaign,
    spoken_members,
    votes_given,
)
from odm.workflows.voting.waiting import people

_VERBS = {OPEN: "Opened", PAUSED: "Paused", CLOSED: "Closed"}


def edit_campaign(
    caller: Caller, campaign_id: int, name: str, votes_per_scene: int, members: Sequence[str]
) -> None:
    """Makes all of the changes or, if one is refused, none. The votes so far stay."""
    user, everybody = caller.supervisor(), people(caller)
    with caller.workspace.write() as db:
        campaign = group_campaign(db, campaign_id)
        if (name := free_campaign_name(db, name, campaign.name)) != campaign.name:
            record(db, user, f"Renamed the campaign {campaign.name} to {name}")
            campaign.name = name
        if (votes_per_scene, sorted(members)) != (campaign.votes_per_scene, campaign.members):
            campaign.members = checked_members(members, votes_per_scene, everybody, user)
            campaign.votes_per_scene = votes_per_scene
            terms = f"{plural(votes_per_scene, 'vote')} a scene"
            record(db, user, f"Set the campaign {name} to {terms}, for {spoken_members(campaign)}")


def set_campaign_state(caller: Caller, campaign_id: int, state: str) -> None:
    """A paused campaign keeps its scenes for later. A closed one leaves them to other campaigns."""
    user, verb = caller.supervisor(), _VERBS[state]
    with caller.workspace.write() as db:
        campaign = group_campaign(db, campaign_id)
        wanted = state != CLOSED, state == PAUSED
        if (campaign.open, campaign.paused) != wanted:
            campaign.open, campaign.paused = wanted
            record(db, user, f"{verb} the campaign {campaign.name}")


def delete_campaign(caller: Caller, campaign_id: int, votes: int | None = None) -> None:
    """Its votes stay, unless `votes` agrees to delete them by saying how many there are.

    Training sets keep their labels either way.
    """
    user = caller.supervisor()
    with caller.workspace.write() as db:
        campaign = group_campaign(db, campaign_id)
        fate = "keeping its votes" if votes is None else _delete_votes(db, campaign_id, votes)
        record(db, user, f"Deleted the campaign {campaign.name}, {fate}")
        db.delete(campaign)


def _delete_votes(db: Session, campaign_id: int, agreed: int) -> str:
    if (given := votes_given(db, campaign_id)) != agreed:
        raise Refusal(
            f"The campaign now has {plural(given, 'vote')}, not {agreed:,}. Nothing was deleted."
        )
    db.execute(delete(Vote).filter_by(campaign_id=campaign_id))
    return f"with its {plural(given, 'vote')}"
