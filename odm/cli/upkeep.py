"""Commands for running the installation: the server, accounts, backups and checks."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from odm.assets import APP_ROOT
from odm.cli.root import (
    EXISTING_FILE,
    NEW_FILE,
    note,
    terminal_caller,
    with_caller,
    workspace_option,
)
from odm.errors import Refusal
from odm.words import plural

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[STREAMLIT OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@with_caller
def serve(caller: "Caller", options: tuple[str, ...]) -> None:
    """Run the dashboard, as `streamlit run app.py` does."""
    from streamlit.web.cli import main as streamlit

    os.environ["ODM_WORKSPACE"] = str(caller.home.root)
    streamlit(["run", str(APP_ROOT / "app.py"), *options], prog_name="streamlit")


@click.group()
@workspace_option
def user() -> None:
    """Add accounts and reset passwords."""


_from_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)


@user.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["controller", "supervisor"]), required=True)
@_from_stdin
@with_caller
def add(caller: "Caller", name: str, role: str, password_stdin: bool) -> None:
    """Create an account. From the first one on, everybody has to sign in."""
    from odm.workflows.base.accounts import add_account

    note(
        f"Created the {role} account {add_account(caller, name, role, _password(password_stdin))}."
    )


@user.command()
@click.argument("name")
@_from_stdin
@with_caller
def password(caller: "Caller", name: str, password_stdin: bool) -> None:
    """Set a new password, and sign the person out everywhere."""
    from odm.workflows.base.accounts import reset_password

    reset_password(caller, name, _password(password_stdin))


_skip_damaged = click.option(
    "--skip-damaged", is_flag=True, help="Go on without the files that are missing or damaged."
)


@click.command()
@click.argument("file", type=NEW_FILE)
@_skip_damaged
@with_caller
def backup(caller: "Caller", file: Path, skip_damaged: bool) -> None:
    """Write the whole workspace to one file. People can go on voting."""
    from odm.store.backup import back_up

    skipped = back_up(caller.workspace, file, skip_damaged=skip_damaged)
    note(*(f"Left out: {fault}" for fault in skipped))
    note(f"Wrote {file}, a backup of {caller.workspace.root}.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@_skip_damaged
@with_caller
def restore(caller: "Caller", file: Path, skip_damaged: bool) -> None:
    """Bring a backup back, into an empty workspace."""
    from odm.store.backup import restore

    skipped = restore(caller.workspace, file, skip_damaged=skip_damaged)
    note(*(f"Left out: {fault}" for fault in skipped))
    note(f"Restored into {caller.workspace.root}.")


@click.command()
@click.argument("file", metavar="[BACKUP]", type=EXISTING_FILE, required=False)
@workspace_option
def check(file: Path | None) -> None:
    """Verify the workspace, or a backup: its database, every file and every model."""
    from odm.store.backup import check_backup, require_content
    from odm.store.integrity import check

    if file:
        checked, faults = file, check_backup(file)
    else:
        require_content(workspace := terminal_caller().workspace)
        checked, faults = workspace.root, check(workspace)
    for fault in faults:
        click.echo(fault)
    if faults:
        raise Refusal(f"{checked} has {plural(len(faults), 'fault')}.")
    click.echo(f"{checked} is sound.")


COMMANDS = [serve, user, backup, restore, check]
