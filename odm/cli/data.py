"""Commands that bring data in and take it out."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odm.cli.root import EXISTING_FILE, at_desk, note, print_table, workspace_option

if TYPE_CHECKING:
    from odm.workflows.desk import Desk
    from odm.workflows.imports import Summary

_dry_run = click.option(
    "--dry-run", "preview", is_flag=True, help="Say what would be read, and stop."
)


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        _dry_run,
        click.option(
            "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026."
        ),
        click.option("--timezone", help="Of times that name none: UTC, +02:00 or Europe/Zurich."),
    ):
        command = option(command)
    return command


def _tell(summary: "Summary") -> None:
    head, *details = summary.lines()
    click.echo("\n  ".join([head, *details]))


@click.group("import")
@workspace_option
def import_() -> None:
    """Import sectors, tracks, images or votes."""


@import_.command()
@click.argument("file", type=EXISTING_FILE)
@_dry_run
@at_desk
def sectors(desk: "Desk", file: Path, preview: bool) -> None:
    """Add the sectors of a GeoJSON file, or redraw those of the same name."""
    from odm.workflows.imports import import_sectors

    _tell(import_sectors(desk, file, preview=preview))


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--column", "pairs", multiple=True, metavar="FIELD=HEADER", help="Map a column.")
@click.option("--altitude-unit", type=click.Choice(["ft", "m", "fl"], case_sensitive=False))
@click.option("--speed-unit", type=click.Choice(["kt", "m/s", "km/h"], case_sensitive=False))
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), help="The first day, if the file has none."
)
@_reading_options
@at_desk
def tracks(
    desk: "Desk",
    files: tuple[Path, ...],
    pairs: tuple[str, ...],
    date: datetime | None,
    preview: bool,
    **reading: Any,
) -> None:
    """Import recordings. If one file is refused, none is imported."""
    from odm.airspace.readers.recordings import ReadOptions
    from odm.workflows.imports import import_tracks

    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it like altitude=Height", param_hint="--column")
    columns = dict(pair.split("=", 1) for pair in pairs)
    options = ReadOptions(columns=columns, date=date.date() if date else None, **reading)
    for summary in import_tracks(desk, files, options, preview=preview):
        _tell(summary)


@import_.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--sector", required=True, metavar="NAME", help="What to call the sequence.")
@click.option("--labels", type=EXISTING_FILE, help="A table of file names with levels or times.")
@_reading_options
@at_desk
def images(
    desk: "Desk", folder: Path, sector: str, labels: Path | None, preview: bool, **reading: Any
) -> None:
    """Import a folder or zip of PNG or JPEG files."""
    from odm.airspace.readers.recordings import ReadOptions
    from odm.workflows.image_imports import import_images

    _tell(import_images(desk, folder, sector, labels, ReadOptions(**reading), preview=preview))


@import_.command()
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--simulated", is_flag=True, help="No person cast these. They never mix with people's."
)
@_reading_options
@at_desk
def votes(desk: "Desk", file: Path, simulated: bool, preview: bool, **reading: Any) -> None:
    """Import a table with the columns sector, time, rater and level."""
    from odm.airspace.readers.recordings import ReadOptions
    from odm.workflows.vote_imports import import_votes

    _tell(import_votes(desk, file, ReadOptions(**reading), simulated=simulated, preview=preview))


@import_.command("list")
@at_desk
def list_imports(desk: "Desk") -> None:
    """List the imported recordings, images and votes."""
    from odm.workflows.imports import list_imports

    rows = ({"number": number, **vars(summary)} for number, summary in list_imports(desk).items())
    print_table(rows, ["number", "name", "period", "content"])


@import_.command("remove")
@click.argument("number", type=click.IntRange(1, 2**31 - 1))
@at_desk
def remove_import(desk: "Desk", number: int) -> None:
    """Remove an import, by its number in the list. Votes cast here and training sets stay."""
    from odm.workflows.removal import remove_import

    remove_import(desk, number)


@click.group()
@workspace_option
def sector() -> None:
    """List, combine or remove sectors."""


@sector.command("list")
@at_desk
def list_sectors(desk: "Desk") -> None:
    """List the sectors."""
    from odm.workflows.sectors import list_sectors

    rows = ({"name": s.name, "content": s.description} for s in list_sectors(desk))
    print_table(rows, ["name", "content"])


@sector.command()
@click.argument("parts", metavar="SECTOR...", nargs=-1, required=True)
@click.option("--name", required=True, help="What to call the combination.")
@at_desk
def combine(desk: "Desk", parts: tuple[str, ...], name: str) -> None:
    """Add a sector made of others, as when positions are merged at night."""
    from odm.workflows.sectors import combine_sectors

    combine_sectors(desk, name, parts)


@sector.command("remove")
@click.argument("name")
@at_desk
def remove_sector(desk: "Desk", name: str) -> None:
    """Remove a sector. Votes and training sets stay."""
    from odm.workflows.removal import remove_sector

    remove_sector(desk, name)


@click.command()
@click.argument("name", type=click.Choice(["switzerland"], case_sensitive=False))
@at_desk
def sample(desk: "Desk", name: str) -> None:
    """Show the data's terms, then download a real day of traffic and import it."""
    from odm.workflows.samples import TERMS, import_switzerland

    note(TERMS)
    _tell(import_switzerland(desk))


COMMANDS = [import_, sector, sample]
