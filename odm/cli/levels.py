"""Commands that give levels."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odm.cli.root import NEW_FILE, encoding_option, note, time_option, with_caller, write_new
from odm.errors import Refusal
from odm.threads import give_way, stop_on_signals
from odm.times import DAY_S

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller
    from odm.workflows.base.models import StoredModel
    from odm.workflows.base.sectors import StoredSector


@click.command()
@click.argument("names", metavar="[SECTOR]...", nargs=-1)
@click.option("--model", "model_name", metavar="NAME", help="Default: each sector's active model.")
@time_option("--from", "start_s", "The first time, like 2018-08-01T05:00Z.")
@time_option("--to", "end_s", "The last time.")
@click.option("--planned", is_flag=True, help="From the flight plans, and not from the record.")
@click.option(
    "--format", type=click.Choice(["csv", "json", "parquet"]), default="csv", help="Default: csv."
)
@with_caller
def timeline(
    caller: "Caller",
    names: tuple[str, ...],
    model_name: str | None,
    start_s: int | None,
    end_s: int | None,
    planned: bool,
    format: str,
) -> None:
    """Print levels, assessing whatever is new or has changed."""
    from odm.workflows.assess.planned import planned_days
    from odm.workflows.assess.timeline import CSV_COLUMNS, PLANNED_COLUMNS, timeline_tables
    from odm.workflows.assess.timeline_formats import WRITERS
    from odm.workflows.base.models import find_model, provenance_of

    output = sys.stdout.buffer
    if format == "parquet" and output.isatty():
        raise Refusal("Parquet is not text. Send it to a file, with > levels.parquet.")
    _check_period(start_s, end_s)
    chosen = find_model(caller, model_name) if model_name else None
    sectors = _sectors(caller, names)
    if planned:
        if not planned_days(caller):
            raise Refusal("The workspace has no flight plans. Add some with `odm import plans`.")
        sectors, asked = [sector for sector in sectors if sector.volumes], sectors
        if not sectors or (names and sectors != asked):
            raise Refusal("An image sequence has no planned levels. Name sectors with an outline.")
        note("Planned levels: from flight plans, and not from what was flown.")
    with _readable(caller, sectors, chosen, named=bool(names)) as models:
        note(*provenance_of([(model, sector) for sector, model in models.items()]))
        tables = timeline_tables(caller, list(models), chosen, start_s, end_s, planned=planned)
        WRITERS[format](tables, PLANNED_COLUMNS if planned else CSV_COLUMNS, output)


@click.command()
@click.argument("names", metavar="[SECTOR]...", nargs=-1)
@click.option("--model", "model_name", metavar="NAME", help="Default: each sector's active model.")
@time_option("--from", "start_s", "A time on the first day, or its date.")
@time_option("--to", "end_s", "A time on the last day, or its date.")
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="How many processes. Default: one for each core.",
)
@click.option("--scheduler", metavar="ADDRESS", help="A Dask cluster that shares the workspace.")
@with_caller
def assess(
    caller: "Caller",
    names: tuple[str, ...],
    model_name: str | None,
    start_s: int | None,
    end_s: int | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Work out whole days' levels in advance. Run it again to resume."""
    from tqdm import tqdm

    from odm.workflows.backfill.parts import days_to_fill
    from odm.workflows.backfill.period import Progress, back_fill
    from odm.workflows.base.models import find_model

    if workers and scheduler is not None:
        raise Refusal("Give --workers or --scheduler, and not both.")
    if start_s is not None:
        start_s -= start_s % DAY_S  # so that a time and its own date are one day
    _check_period(start_s, end_s)
    chosen = find_model(caller, model_name) if model_name else None
    with _readable(caller, _sectors(caller, names), chosen, named=bool(names)) as models:
        if not (days := days_to_fill(caller, list(models.items()), start_s, end_s)):
            raise Refusal("The workspace has no data in that period.")
        give_way()
        with tqdm(unit=" sector-days", disable=None, leave=False, smoothing=0.1) as bar:

            def on_progress(progress: Progress) -> None:
                if bar.disable:  # a log gets lines
                    return note(f"{progress.done:,} of {progress.total:,} sector-days")
                bar.total = progress.total
                bar.update(progress.done - bar.n)
                bar.refresh()

            say = partial(bar.write, file=sys.stderr)
            progress = back_fill(caller, days, workers, scheduler, on_progress, say)
        click.echo(progress)
        if progress.faults:
            raise Refusal("\n".join(["These days could not be assessed.", *progress.faults]))


def _check_period(start_s: int | None, end_s: int | None) -> None:
    if start_s is not None and end_s is not None and start_s > end_s:
        raise Refusal("--from is later than --to.")


def _sectors(caller: "Caller", names: tuple[str, ...]) -> list["StoredSector"]:
    from odm.workflows.base.sectors import find_sectors, list_sectors

    if not (sectors := find_sectors(caller, names) if names else list_sectors(caller)):
        raise Refusal("The workspace has no sectors. Try `odm sample switzerland` or `odm import`.")
    return sectors


@contextmanager
def _readable(
    caller: "Caller", sectors: list["StoredSector"], chosen: "StoredModel | None", *, named: bool
) -> Iterator[dict["StoredSector", "StoredModel"]]:
    """The sectors that their models can read. The others are left out, unless they were `named`."""
    from odm.workflows.base.models import model_for

    models = {sector: chosen or model_for(caller, sector.encoding) for sector in sectors}
    readable = {sector: model for sector, model in models.items() if model.reads(sector.encoding)}
    for sector in (sector for sector in sectors if sector not in readable):
        if named or not readable:
            models[sector].require_encoding(sector.encoding, sector.name)
        note(f"Left out {sector.name}. {models[sector].mismatch(sector.encoding, sector.name)}")
    yield readable
    for model in models.values():
        model.require_whole()  # the other sectors have their levels, but a script must notice


@click.command()
@click.argument("source", envvar="ODM_SOURCE")
@click.option(
    "--interval",
    "interval_s",
    type=click.FloatRange(0.001, 30),
    default=5.0,
    metavar="SECONDS",
    help="Between two looks at the source. Default: 5.",
)
@click.option(
    "--speed",
    type=click.IntRange(1, 100_000),
    default=1,
    metavar="N",
    help="Replay a file N times as fast.",
)
@click.option("--sector", metavar="NAME", help="Follow a folder of images, as this sequence.")
@click.option("--file-times", is_flag=True, help="Time the images by when they were written.")
@click.option("--timezone", help="Of times that name none. Default for a port: time of arrival.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026.")
@click.option("--altitude-unit", type=click.Choice(["ft", "m", "fl"], case_sensitive=False))
@click.option("--speed-unit", type=click.Choice(["kt", "m/s", "km/h"], case_sensitive=False))
@encoding_option
@with_caller
def follow(
    caller: "Caller",
    source: str,
    interval_s: float,
    speed: int,
    sector: str | None,
    file_times: bool,
    **reading: Any,
) -> None:
    """Follow a live feed, and print each minute's levels as CSV. Stop it with Ctrl-C.

    SOURCE is a folder of recordings or images to watch, the URL of a readsb aircraft.json, an
    SBS-1 port as HOST:30003, or a recording to replay. It may be given as ODM_SOURCE, which keeps
    a password out of the list of processes.
    """
    from odm.sources.feeds.image_folder import ImageFolder, holds_only_images
    from odm.sources.feeds.opening import open_feed
    from odm.sources.tracks.formats import ReadOptions
    from odm.spreadsheet import to_csv
    from odm.workflows.assess.timeline import CSV_COLUMNS
    from odm.workflows.base.sectors import list_sectors
    from odm.workflows.ingest.following import follow
    from odm.workflows.ingest.image_following import follow_images

    options, path, stop = ReadOptions(**reading), Path(source).expanduser(), threading.Event()
    if sector is not None or file_times or (source and holds_only_images(path)):
        folder = ImageFolder(path, options, file_times=file_times)
        name = folder.path.name if sector is None else sector
        tables = follow_images(caller, folder, name, interval_s, stop, note)
    else:
        memory = caller.workspace.cache / "feeds"
        feed = open_feed(source, options, interval_s=interval_s, speed=speed, memory=memory)
        if not any(sector.volumes for sector in list_sectors(caller)):
            note("There are no sectors yet. Reports are stored, and assessed once you import some.")
        tables = follow(caller, feed, stop, note)
    stop_on_signals(stop)
    for number, table in enumerate(tables):
        rows = to_csv(table).partition("\n")[2]
        click.echo(rows if number else f"{','.join(CSV_COLUMNS)}\n{rows}", nl=False)


@click.command()
@click.argument("file", type=NEW_FILE)
@time_option("--from", "start_s", "The first time, like 2018-08-01T06:00Z.", required=True)
@time_option("--to", "end_s", "The last time.", required=True)
@click.option("--sector", "names", multiple=True, metavar="NAME", help="Default: all of them.")
@with_caller
def report(caller: "Caller", file: Path, start_s: int, end_s: int, names: tuple[str, ...]) -> None:
    """Write a shift report: one printable HTML file."""
    from odm.workflows.base.sectors import find_sectors, list_sectors
    from odm.workflows.monitor.report import shift_report

    sectors = find_sectors(caller, names) if names else list_sectors(caller)
    write_new(file, shift_report(caller, sectors, start_s, end_s).encode())


COMMANDS = [timeline, assess, follow, report]
