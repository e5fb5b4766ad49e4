"""The command that advises which sectors to open."""

import re
from typing import TYPE_CHECKING

import click

from odm.cli.root import note, time_option, with_caller

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller


@click.command()
@time_option("--from", "start_s", "The first time, like 2018-08-01T05:00Z.", required=True)
@time_option("--to", "end_s", "The last time.", required=True)
@click.option("--planned", is_flag=True, help="From the flight plans, and not from the record.")
@click.option("--centre", metavar="NAME", help="Default: each one that has configurations.")
@click.option(
    "--positions",
    "limits",
    multiple=True,
    metavar="[FROM-TO=]N",
    help="Available all day, or between two UTC hours: 22-06=2. Repeat it for more.",
)
@click.option(
    "--weight", type=int, help="Position-minutes for one overloaded sector-minute. Default: 10."
)
@click.option(
    "--marks", "mark_min", type=int, help="Minutes between possible changes. Default: 10."
)
@click.option("--shortest", "shortest_min", type=int, help="Minutes open at least. Default: 30.")
@click.option(
    "--tolerated",
    "tolerated_min",
    type=int,
    help="Overloaded minutes in ten, beyond which a combined sector is split. Default: 5.",
)
@with_caller
def scheme(
    caller: "Caller",
    start_s: int,
    end_s: int,
    planned: bool,
    centre: str | None,
    limits: tuple[str, ...],
    **settings: int | None,
) -> None:
    """Advise an opening scheme, as CSV with a row a minute. Nothing is stored."""
    from odm.analysis.schemes import Rules
    from odm.spreadsheet import to_csv
    from odm.workflows.plan import advice

    available = advice.NO_LIMIT
    for limit in limits:
        if not (parts := re.fullmatch(r"(?:(\d\d?)-(\d\d?)=)?(\d{1,3})", limit)):
            raise click.BadParameter("write it like 6, or 22-06=2", param_hint="--positions")
        available = advice.with_limit(available, *map(int, parts.groups("0")))
    rules = Rules(**{name: value for name, value in settings.items() if value is not None})
    centres = advice.centres_to_plan(caller, centre)
    tables = advice.scheme_tables(
        caller, centres, start_s, end_s, rules, available, planned=planned
    )
    found = list(tables)
    note(*dict.fromkeys(line for _, notes in found for line in notes))
    click.echo(",".join(advice.CSV_COLUMNS))
    for table, _ in found:
        click.echo(to_csv(table).partition("\n")[2], nl=False)


COMMANDS = [scheme]
