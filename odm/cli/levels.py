"""Commands that give levels."""

from typing import TYPE_CHECKING

import click

from odm.cli.root import at_desk, note, time_option
from odm.errors import Refusal

if TYPE_CHECKING:
    from odm.workflows.desk import Desk


@click.command()
@click.argument("names", metavar="[SECTOR]...", nargs=-1)
@click.option("--model", "model_name", metavar="NAME", help="Default: the active model.")
@time_option("--from", "start_s", "The first time, like 2018-08-01T05:00Z.")
@time_option("--to", "end_s", "The last time.")
@at_desk
def timeline(
    desk: "Desk",
    names: tuple[str, ...],
    model_name: str | None,
    start_s: int | None,
    end_s: int | None,
) -> None:
    """Print levels as CSV, assessing whatever is new or has changed."""
    from odm.spreadsheet import to_csv
    from odm.workflows.models import find_model
    from odm.workflows.sectors import find_sectors, list_sectors
    from odm.workflows.timeline import CSV_COLUMNS, timeline_tables

    if start_s is not None and end_s is not None and start_s > end_s:
        raise Refusal("--from is later than --to.")
    model = find_model(desk, model_name)
    sectors = find_sectors(desk, names) if names else list_sectors(desk)
    if not sectors:
        raise Refusal("The workspace has no sectors. Try `odm sample switzerland` or `odm import`.")
    readable = [sector for sector in sectors if sector.encoding == model.card.encoding]
    for sector in (sector for sector in sectors if sector not in readable):
        if names or not readable:
            model.require_encoding(sector.encoding, sector.name)
        note(f"Left out {sector.name}: the model was not trained on its kind of image.")
    note(model.provenance)
    click.echo(",".join(CSV_COLUMNS))
    for table in timeline_tables(desk, readable, model, start_s, end_s):
        click.echo(to_csv(table).partition("\n")[2], nl=False)


COMMANDS = [timeline]
