"""Commands that bring data in and take it out."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odm.cli.framing import frame
from odm.cli.root import (
    EXISTING_FILE,
    encoding_option,
    note,
    print_table,
    with_caller,
    workspace_option,
)

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller
    from odm.workflows.ingest.imports import Summary

_dry_run = click.option(
    "--dry-run", "preview", is_flag=True, help="Say what would be read, and stop."
)
_replace = click.option(
    "--replace/--keep-both",
    default=None,
    help="If the file was imported before and read differently, as with another time zone.",
)


def _reading_options(command: Callable[..., None]) -> Callable[..., None]:
    zone = click.option("--timezone", help="Of times that name none: UTC, +02:00 or Europe/Zurich.")
    order = click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Of 01/02/2026.")
    return zone(order(encoding_option(_dry_run(command))))


def _tell(summary: "Summary") -> None:
    click.echo("\n  ".join(summary.lines()))


def _import_showing_progress(run: Callable[..., list["Summary"]], *args: Any, **how: Any) -> None:
    from tqdm import tqdm

    with tqdm(bar_format="{desc} [{elapsed}]", disable=None, leave=False) as line:
        summaries = run(*args, **how, on_progress=line.set_description_str)
    for summary in summaries:
        _tell(summary)


@click.group("import")
@workspace_option
def import_() -> None:
    """Import sectors, tracks, plans, configurations, images or votes."""


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--only", default="", help="How the names or centres to import begin: LSAZ,LSAG.")
@click.option("--ground-elevation", default="", help="For limits above ground: 390ft or 120m.")
@encoding_option
@_dry_run
@with_caller
def sectors(
    caller: "Caller",
    files: tuple[Path, ...],
    only: str,
    ground_elevation: str,
    encoding: str | None,
    preview: bool,
) -> None:
    """Add sectors, or redraw those of the same name.

    Reads GeoJSON, Shapefile, GeoPackage, KML, and NEST's .are with .sls, .gar with .gsl and .spc.
    """
    from odm.workflows.ingest.imports import import_sectors

    _tell(import_sectors(caller, files, encoding, ground_elevation, only, preview=preview))


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--column", "pairs", multiple=True, metavar="FIELD=HEADER", help="Map a column.")
@click.option("--altitude-unit", type=click.Choice(["ft", "m", "fl"], case_sensitive=False))
@click.option("--speed-unit", type=click.Choice(["kt", "m/s", "km/h"], case_sensitive=False))
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), help="The first day, if the file has none."
)
@_reading_options
@_replace
@with_caller
def tracks(
    caller: "Caller",
    files: tuple[Path, ...],
    pairs: tuple[str, ...],
    date: datetime | None,
    preview: bool,
    replace: bool | None,
    **reading: Any,
) -> None:
    """Import recordings. If one file is refused, none is imported."""
    from odm.sources.recording import ReadOptions
    from odm.workflows.ingest.imports import import_tracks

    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it like altitude=Height", param_hint="--column")
    columns = dict(pair.split("=", 1) for pair in pairs)
    options = ReadOptions(columns=columns, date=date.date() if date else None, **reading)
    _import_showing_progress(
        import_tracks, caller, files, options, preview=preview, replace=replace
    )


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@_reading_options
@_replace
@with_caller
def plans(
    caller: "Caller", files: tuple[Path, ...], preview: bool, replace: bool | None, **reading: Any
) -> None:
    """Import flight plans: so6, or the R&D archive's flight points. A flight's last plan holds."""
    from odm.sources.recording import ReadOptions
    from odm.workflows.ingest.plan_imports import import_plans

    options = ReadOptions(**reading)
    _import_showing_progress(import_plans, caller, files, options, preview=preview, replace=replace)


@import_.command()
@click.argument(
    "paths", metavar="DIR...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--sector", required=True, metavar="NAME", help="The sequence: a new or a known one.")
@click.option("--append", is_flag=True, help="If their numbers are taken, go on after the last.")
@click.option("--labels", type=EXISTING_FILE, help="A table of file names with levels or times.")
@_reading_options
@_replace
@with_caller
def images(
    caller: "Caller",
    paths: tuple[Path, ...],
    sector: str,
    append: bool,
    labels: Path | None,
    preview: bool,
    replace: bool | None,
    **reading: Any,
) -> None:
    """Add folders or zips of PNG or JPEG files to a sequence. If one is refused, none is added."""
    from odm.sources.recording import ReadOptions
    from odm.workflows.ingest.framings import clock_reminder, unchecked_names
    from odm.workflows.ingest.image_imports import import_batches

    how = {"preview": preview, "replace": replace, "append": append}
    summaries = import_batches(caller, paths, sector, labels, ReadOptions(**reading), **how)
    for summary in summaries:
        _tell(summary)
    for name in unchecked_names(caller):
        if any(f", {name}, " in f", {summary.sectors}, " for summary in summaries):
            note(clock_reminder(name))


@import_.command()
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--simulated", is_flag=True, help="No person cast these. They never mix with people's."
)
@_reading_options
@_replace
@with_caller
def votes(
    caller: "Caller",
    file: Path,
    simulated: bool,
    preview: bool,
    replace: bool | None,
    **reading: Any,
) -> None:
    """Import a table with the columns sector, time, rater and level."""
    from odm.sources.recording import ReadOptions
    from odm.workflows.ingest.vote_imports import import_votes

    _tell(
        import_votes(
            caller,
            file,
            ReadOptions(**reading),
            simulated=simulated,
            preview=preview,
            replace=replace,
        )
    )


@import_.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@_reading_options
@with_caller
def configurations(
    caller: "Caller", files: tuple[Path, ...], preview: bool, **reading: Any
) -> None:
    """Import configurations and the opening schemes that were used: .cfg, .cos or tables."""
    from odm.sources.recording import ReadOptions
    from odm.workflows.plan.importing import import_configurations

    for summary in import_configurations(caller, files, ReadOptions(**reading), preview=preview):
        _tell(summary)


@import_.command("list")
@with_caller
def list_imports(caller: "Caller") -> None:
    """List the imported recordings, plans, opening schemes, images and votes."""
    from odm.workflows.ingest.imports import list_imports

    rows = ({"number": number, **vars(summary)} for number, summary in list_imports(caller).items())
    print_table(rows, ["number", "name", "period", "content"])


@import_.command("remove")
@click.argument("number", type=click.IntRange(1, 2**31 - 1))
@with_caller
def remove_import(caller: "Caller", number: int) -> None:
    """Remove an import, by its number in the list. Votes cast here and training sets stay."""
    from odm.workflows.ingest.removal import remove_import

    remove_import(caller, number)


@click.group()
@workspace_option
def sector() -> None:
    """List, combine or remove sectors, and crop or mask images."""


sector.add_command(frame)


@sector.command("list")
@with_caller
def list_sectors(caller: "Caller") -> None:
    """List the sectors."""
    from odm.workflows.base.sectors import list_sectors

    rows = ({"name": s.name, "content": s.description} for s in list_sectors(caller))
    print_table(rows, ["name", "content"])


@sector.command()
@click.argument("parts", metavar="SECTOR...", nargs=-1, required=True)
@click.option("--name", required=True, help="What to call the combination.")
@with_caller
def combine(caller: "Caller", parts: tuple[str, ...], name: str) -> None:
    """Add a sector made of others, as when positions are merged at night."""
    from odm.workflows.base.sectors import combine_sectors

    combine_sectors(caller, name, parts)


@sector.command("remove")
@click.argument("name")
@with_caller
def remove_sector(caller: "Caller", name: str) -> None:
    """Remove a sector. Votes and training sets stay."""
    from odm.workflows.ingest.removal import consequences, remove_sector

    notes = consequences(caller, name)
    remove_sector(caller, name)
    note(*notes)


@click.command()
@click.argument("name", type=click.Choice(["switzerland"], case_sensitive=False))
@with_caller
def sample(caller: "Caller", name: str) -> None:
    """Show the data's terms, then download a real day of traffic and import it."""
    from odm.workflows.ingest.samples import TERMS, import_switzerland

    note(TERMS)
    _tell(import_switzerland(caller))


COMMANDS = [import_, sector, sample]
