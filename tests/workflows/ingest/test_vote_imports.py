from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from odm.spreadsheet import to_csv
from odm.store.backup import back_up, restore
from odm.store.workspace import Workspace
from odm.times import iso
from odm.workflows.base import accounts, sectors
from odm.workflows.base.caller import Caller
from odm.workflows.ingest import removal
from odm.workflows.ingest.demo import has_own_data
from odm.workflows.ingest.image_imports import FILE_RATER
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import datasets
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import START_S, furnish, import_images, signed_in, write_dotted_images


@pytest.fixture
def centre(caller):
    return furnish(caller, end_s=START_S + 600)


def bring(caller, *votes, **options):
    """Import (minute, rater, level) rows."""
    rows = (f"AVALON,{iso(START_S + 60 * m + 37)},{rater},{level}\n" for m, rater, level in votes)
    (path := caller.workspace.root / "votes.csv").write_text(
        "sector,time,rater,level\n" + "".join(rows)
    )
    # The fingerprint is that of the file, so it says nothing about the workspace.
    return replace(import_votes(caller, path, **options), fingerprint="")


def bring_back(caller, export):
    (path := caller.workspace.root / "export.csv").write_text(to_csv(export))
    return replace(import_votes(caller, path), fingerprint="")


def rate(voter, minute, level):
    """Blind, on a scene that a campaign asks about."""
    chief, name = Caller.at_terminal(voter.workspace), f"minute {minute}"
    campaigns.send_to_campaign(chief, [("AVALON", START_S + 60 * minute)], name, 20)
    [campaign] = [c.id for c in campaigns.list_campaigns(chief) if c.name == name]
    return ballots.vote(voter, ballots.next_ballot(voter, campaign)[0].task_id, level)


def export(caller):
    return consensus.votes_table(caller, "people").reset_index(drop=True)


@pytest.mark.parametrize(
    ("written", "before_the_account"), [("ANNA", False), ("anna", True), ("local user", True)]
)
def test_a_marked_vote_unmasks_nobody_and_overwrites_nothing(centre, written, before_the_account):
    marked = [(1, written, 5), (2, written, 5)]
    if before_the_account:
        bring(centre, *marked)
    anna = signed_in(centre, "anna", "supervisor")
    rate(anna, 1, 2)
    if not before_the_account:
        bring(centre, *marked)

    by_rater = export(centre).groupby("rater")["level"].agg(list)
    assert sorted(by_rater) == [[2], [5, 5]]
    assert consensus.own_record(anna).votes == 1
    datasets.build_dataset(centre, "set")
    both, only_marked = (label.votes for label, _ in datasets.labelled_scenes(centre, "set"))
    assert both == by_rater.str[0].to_dict() and only_marked.items() < both.items()


def test_an_import_does_not_show_a_controller_colleagues_labels(centre, controller):
    rate(signed_in(centre, "b"), 1, 3)
    bring(centre, (1, "controller-1", 3))
    assert consensus.voted_levels(controller).empty


def test_the_labels_of_images_are_nobodys(caller, tmp_path):
    namesake = signed_in(caller, FILE_RATER)
    import_images(caller, write_dotted_images(tmp_path / "images", 3), "dots")
    assert consensus.own_record(namesake).votes == 0 and len(export(caller)) == 3


def test_what_an_import_says_is_the_same_for_a_right_and_a_wrong_guess(centre):
    rate(signed_in(centre, "anna"), 1, 2)
    [pseudonym] = export(centre)["rater"]
    bring(centre, (3, pseudonym, 5))

    def said(name):
        named = [bring(centre, (minute, name, 5)) for minute in (1, 2, 3)]
        masked = [bring(centre, (minute, pseudonym, 4), preview=True) for minute in (1, 2, 3, 4)]
        for number in list(list_imports(centre))[2:]:
            removal.remove_import(centre, number)
        return named, masked

    assert said("anna") == said("nobody")


@pytest.mark.both_databases
def test_the_workspaces_own_export_changes_nothing_however_stale_or_edited(centre):
    local = replace(centre, terminal=False, local=True)
    rate(local, 1, 2)
    as_local_user = export(centre)
    anna = signed_in(centre, "anna", "supervisor")
    ballots.disagree(anna, sectors.list_sectors(anna)[0], START_S + 60, 4, "=1+1")
    bring(centre, (2, "x", 3))
    undone = rate(anna, 3, 1)
    stale = export(centre)
    ballots.undo(anna, undone)

    now = export(centre)
    for file in (now, stale, as_local_user, now.assign(level=5, rater=now["rater"].str.upper())):
        assert bring_back(centre, file).known
        assert export(centre).equals(now) and len(now) == 3


def test_an_export_brings_back_what_an_older_backup_lacks(centre, controller, tmp_path):
    rate(controller, 1, 2)
    back_up(centre.workspace, tmp_path / "older.zip")
    rate(signed_in(centre, "b"), 1, 3), rate(controller, 2, 4)
    restore(
        (restored := Caller.at_terminal(Workspace(tmp_path / "new"))).home, tmp_path / "older.zip"
    )
    for file in (export(centre), export(centre).assign(comment="again")):
        bring_back(restored, file)
        assert sorted(export(restored)["level"]) == [2, 3, 4]


@pytest.mark.both_databases
def test_a_later_import_corrects_an_earlier_one_until_it_is_removed(centre):
    bring(centre, (1, "Anna", 2))
    bring(centre, (1, "anna", 5), (2, "x", 4))
    assert export(centre)["level"].tolist() == [5, 4]
    bring(centre, (1, "anna", 3))
    for number, levels in ((4, [5, 4]), (3, [2])):
        removal.remove_import(centre, number)
        assert export(centre)["level"].tolist() == levels


@pytest.mark.both_databases
def test_votes_cast_here_outlast_every_removal(centre, controller):
    rate(controller, 1, 2)
    before = export(centre)
    bring(centre, (1, "controller-1", 5))
    for number in (2, 1):
        removal.remove_import(centre, number)
    for name in ("AVALON", "BRIGADOON"):
        removal.remove_sector(centre, name)
    assert export(centre).equals(before) and has_own_data(centre.home)


ACTIONS = ["vote", "skip", "disagree", "by name", "by pseudonym", "export", "undo"]


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(1, 5)), min_size=4, max_size=8))
def test_only_its_undo_moves_a_blind_vote(centre, actions):
    name = f"voter {len(accounts.list_accounts(centre))}"
    voter, [sector] = signed_in(centre, name), sectors.find_sectors(centre, ["AVALON"])
    [pseudonym] = consensus.pseudonyms(centre.workspace, [name]).values()
    campaigns.send_to_campaign(centre, [("AVALON", START_S + 60)], name, 20)
    task = ballots.next_ballot(voter, campaigns.list_campaigns(centre)[0].id)[0].task_id
    receipt, expected, seen = ballots.vote(voter, task, 2), [2], False
    for action, level in actions:
        with suppress(ballots.Outdated):
            if action in ("vote", "skip"):
                receipt = ballots.vote(voter, task, level if action == "vote" else None)
                expected = expected or [level] * (action == "vote" and not seen)
            elif action == "undo":
                ballots.undo(voter, receipt)
                expected = []
            elif action == "disagree":
                ballots.disagree(voter, sector, START_S + 60, level)
                seen = True
            elif action != "export":
                bring(centre, (1, name if action == "by name" else pseudonym, level))
            elif len(export(centre)):
                assert bring_back(centre, export(centre)).known
        assert export(centre).query("rater == @pseudonym and blind")["level"].tolist() == expected
