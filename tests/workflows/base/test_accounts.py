import time
from pathlib import Path

import pytest

from odm.errors import Refusal
from odm.learning.settings import Settings
from odm.workflows.base import accounts, jobs, models, sectors
from odm.workflows.base.caller import LOCAL, Caller, SignedOut, audit_log
from odm.workflows.base.wording import word_levels
from odm.workflows.ingest import framings, imports, removal
from odm.workflows.ingest.samples import import_switzerland
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import corrections, datasets, training
from odm.workflows.teach.export import dataset_zip, export_dataset
from odm.workflows.teach.path import standing, teach
from odm.workflows.teach.scoring import score_on
from odm.workflows.voting import ballots, campaign_changes, campaigns, consensus, pins
from tests.centre import PASSWORD, START_S, import_images, signed_in

pytestmark = pytest.mark.both_databases


def later(monkeypatch, seconds):
    then = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: then)


def test_the_local_user_exists_only_until_the_first_account(centre):
    local = Caller(centre.home, centre.home, local=True)
    assert local.user() == LOCAL
    with pytest.raises(SignedOut):
        Caller(centre.home, centre.home).user()
    with pytest.raises(Refusal, match="first account"):
        accounts.add_account(local, "a", "controller", PASSWORD)
    ballots.disagree(local, sectors.list_sectors(local)[0], START_S + 600, 2)

    accounts.add_account(local, "Chief", "supervisor", PASSWORD)
    with pytest.raises(SignedOut):
        local.user()
    chief = Caller(centre.home, centre.home, accounts.sign_in(centre.home, " chief ", PASSWORD))
    assert consensus.own_record(chief).votes == 1


@pytest.mark.parametrize("ending", ["sign-out", "expiry", "deactivation", "new password"])
def test_a_sign_in_ends(caller, controller, ending, monkeypatch):
    signed_in(caller, "chief", "supervisor")
    assert controller.user().name == "controller-1"
    {
        "sign-out": lambda: accounts.sign_out(caller.home, controller.token),
        "expiry": lambda: later(monkeypatch, accounts.SIGN_IN_S + 1),
        "deactivation": lambda: accounts.change_account(caller, "controller-1", active=False),
        "new password": lambda: accounts.reset_password(caller, "controller-1", "another one"),
    }[ending]()
    with pytest.raises(SignedOut):
        sectors.list_sectors(controller)


@pytest.mark.parametrize("name", ["controller-1", "nobody"])
def test_repeated_failures_are_slowed_whether_or_not_the_name_exists(controller, name, monkeypatch):
    later(monkeypatch, 0)
    for _ in range(accounts.FREE_ATTEMPTS):
        with pytest.raises(Refusal, match="wrong"):
            accounts.sign_in(controller.home, name, "a guess")
    with pytest.raises(Refusal, match="in 5 seconds"):
        accounts.sign_in(controller.home, name.upper(), PASSWORD)
    later(monkeypatch, 5)
    assert accounts.sign_in(controller.home, "controller-1", PASSWORD)


def test_accounts_are_checked_hashed_and_audited(caller):
    chief = signed_in(caller, "chief", "supervisor")
    for name, password, cause in [
        ("CHIEF", PASSWORD, "taken"),
        ("b", "short", "8 to"),
        (" ", PASSWORD, "name"),
    ]:
        with pytest.raises(Refusal, match=cause):
            accounts.add_account(chief, name, "controller", password)
    with pytest.raises(Refusal, match="one supervisor"):
        accounts.change_account(chief, "chief", role="controller", active=True)
    with pytest.raises(Refusal, match="wrong"):
        accounts.change_own_password(chief, "not it", "a new password")
    accounts.change_own_password(chief, PASSWORD, "a new password")
    assert accounts.list_accounts(chief)[0].password_hash.startswith("$argon2id$")
    assert [entry.action for entry in audit_log(chief)] == [
        "Changed the password of chief",
        "Created the supervisor account chief",
    ]


def test_a_refused_change_of_an_account_changes_nothing(caller):
    chief = signed_in(caller, "chief", "supervisor")
    with pytest.raises(Refusal, match="one supervisor"):
        accounts.change_account(chief, "chief", active=False, password="a new password")
    assert accounts.sign_in(caller.home, "chief", PASSWORD) and len(audit_log(chief)) == 1
    accounts.change_account(chief, "chief", active=True, password="a new password")
    assert accounts.sign_in(caller.home, "chief", "a new password") and len(audit_log(chief)) == 2


def test_a_controller_can_do_nothing_of_a_supervisors(controller):
    path = Path("absent")
    for action, *arguments in [
        (accounts.add_account, "b", "supervisor", PASSWORD),
        (accounts.reset_password, "controller-1", PASSWORD),
        (accounts.list_accounts,),
        (
            lambda caller: accounts.change_account(
                caller, "controller-1", role="supervisor", active=True
            ),
        ),
        (audit_log,),
        (campaigns.start_campaign, "c", ["A"], 5),
        (campaigns.send_to_campaign, [("A", 0)], "c"),
        (campaigns.extend_campaign, 1, ["A"], 5),
        (campaigns.list_campaigns,),
        (campaign_changes.edit_campaign, 1, "c", 1, []),
        (campaign_changes.set_campaign_state, 1, campaigns.CLOSED),
        (campaign_changes.delete_campaign, 1),
        (pins.pin, None, 1),
        (pins.unpin, 1),
        (standing,),
        (teach,),
        (corrections.rename_dataset, 1, "a"),
        (corrections.delete_dataset, 1),
        (corrections.rename_model, None, "a"),
        (corrections.delete_model, None),
        (score_on, "starter", "set"),
        (consensus.vote_summary, "people"),
        (consensus.case, 1, "people"),
        (consensus.rule, 1, "people", 3),
        (consensus.votes_table, "people"),
        (datasets.build_dataset, "set"),
        (dataset_zip, "set"),
        (export_dataset, "set", path),
        (imports.import_tracks, [path]),
        (imports.import_sectors, path),
        (removal.remove_import, 1),
        (import_images, path, "A"),
        (framings.list_sequences,),
        (framings.sample_of, None),
        (framings.set_framing, None, None),
        (import_switzerland,),
        (import_votes, path),
        (jobs.cancel, 1),
        (models.promote, "starter"),
        (models.roll_back,),
        (models.export_model, "starter"),
        (models.import_model, path),
        (sectors.save_sectors, []),
        (sectors.combine_sectors, "AB", ["A", "B"]),
        (removal.remove_sector, "A"),
        (training.start_training, "set", "model", Settings()),
        (training.train_model, "set", "model", Settings()),
        (word_levels, list("abcde"), list("abcde")),
    ]:
        with pytest.raises(Refusal, match="Only a supervisor"):
            action(controller, *arguments)
