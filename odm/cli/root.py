"""What all subcommands share: the workspace, times, output and refusals."""

import atexit
import functools
import gc
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odm.errors import Refusal
from odm.threads import collect_garbage_seldom, keep_matrices_on_one_thread
from odm.times import parse_time

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def _choose_workspace(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder:
        context.meta["workspace"] = folder


workspace_option = click.option(
    "--workspace",
    type=FOLDER,
    metavar="DIR",
    expose_value=False,
    callback=_choose_workspace,
    help="The centre's data. Default: ODM_WORKSPACE, else the user's data folder.",
)


encoding_option = click.option(
    "--encoding", help="Of text that is not Unicode. Default: windows-1252."
)


def time_option(flag: str, name: str, text: str, *, required: bool = False) -> Callable[[Any], Any]:
    def parsed(_: click.Context, __: click.Parameter, value: str | None) -> int | None:
        return None if value is None else parse_time(value)

    return click.option(flag, name, metavar="TIME", callback=parsed, required=required, help=text)


def with_caller(command: Callable[..., None]) -> Callable[..., None]:
    """Open the workspace, and pass the command its `Caller`."""

    @workspace_option
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(terminal_caller(), **arguments)

    return run


def terminal_caller() -> "Caller":
    from odm.store.workspace import Workspace
    from odm.workflows.base.caller import Caller

    folder = click.get_current_context().meta.get("workspace")
    return Caller.at_terminal(Workspace.from_environment(folder))


def note(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def print_table(rows: Iterable[dict[str, Any]], columns: list[str]) -> None:
    import pandas as pd

    from odm.spreadsheet import to_csv

    click.echo(to_csv(pd.DataFrame(list(rows), columns=columns)), nl=False)


def write_new(path: Path, content: bytes) -> None:
    from odm.files import write_atomically

    if path.exists():
        raise Refusal(f"{path} exists. Choose another name, or remove it first.")
    write_atomically(path, content)
    note(f"Wrote {path}.")


class _Plain(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from odm.store.faults import explain

            if (cause := explain(error)) is None and os.environ.get("ODM_DEBUG"):
                raise
            unexpected = f"Unexpected {error!r}. Set ODM_DEBUG=1 to see where it arose."
            raise click.ClickException(cause or unexpected) from None


@click.group(cls=_Plain, context_settings={"help_option_names": ["-h", "--help"]})
@workspace_option
@click.version_option(package_name="odm")
def main() -> None:
    """Assess air traffic complexity, and teach the model your controllers' judgement."""
    keep_matrices_on_one_thread()
    if click.get_current_context().invoked_subcommand in ("serve", "follow"):
        return
    collect_garbage_seldom()  # see benchmarks/garbage.py
    atexit.register(gc.freeze)
