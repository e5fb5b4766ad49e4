"""Commands for running the installation: the server, accounts and backups."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from odm.assets import APP_ROOT
from odm.cli.root import EXISTING_FILE, NEW_FILE, at_desk, note, workspace_option

if TYPE_CHECKING:
    from odm.workflows.desk import Desk


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[STREAMLIT OPTIONS]", nargs=-1, type=click.UNPROCESSED)
@at_desk
def serve(desk: "Desk", options: tuple[str, ...]) -> None:
    """Run the dashboard, as `streamlit run app.py` does."""
    from streamlit.web.cli import main as streamlit

    os.environ["ODM_WORKSPACE"] = str(desk.home.root)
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
@at_desk
def add(desk: "Desk", name: str, role: str, password_stdin: bool) -> None:
    """Create an account. From the first one on, everybody has to sign in."""
    from odm.workflows.accounts import add_account

    note(f"Created the {role} account {add_account(desk, name, role, _password(password_stdin))}.")


@user.command()
@click.argument("name")
@_from_stdin
@at_desk
def password(desk: "Desk", name: str, password_stdin: bool) -> None:
    """Set a new password, and sign the person out everywhere."""
    from odm.workflows.accounts import reset_password

    reset_password(desk, name, _password(password_stdin))


@click.command()
@click.argument("file", type=NEW_FILE)
@at_desk
def backup(desk: "Desk", file: Path) -> None:
    """Write the whole workspace to one file. People can go on voting."""
    from odm.store.backup import back_up

    back_up(desk.workspace, file)
    note(f"Wrote {file}, a backup of {desk.workspace.root}.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@at_desk
def restore(desk: "Desk", file: Path) -> None:
    """Bring a backup back, into an empty workspace."""
    from odm.store.backup import restore

    restore(desk.workspace, file)
    note(f"Restored into {desk.workspace.root}.")


COMMANDS = [serve, user, backup, restore]
