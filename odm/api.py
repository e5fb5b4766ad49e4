"""The calls for analysts: `odm.assess`, `odm.embed` and `odm.train`.

Each runs the commands' own workflows on a private scratch folder, which it removes again. So it
reads, cleans, assesses and refuses exactly as they do, and touches no workspace.
"""

import io
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeAlias, get_args, get_type_hints

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from odm.errors import Refusal
from odm.files import write_atomically
from odm.imaging.encoding import ENCODING
from odm.learning.settings import Settings
from odm.sources.recording import ReadOptions
from odm.sources.tables.columns import TRACK_NAMES, field_of
from odm.sources.tables.values import as_text
from odm.store.workspace import Workspace
from odm.threads import matrices_on_one_thread
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.timeline import timeline_tables
from odm.workflows.assess.timeline_formats import typed_table
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, find_model, import_model
from odm.workflows.base.sectors import days_of, list_sectors
from odm.workflows.ingest.imports import import_sectors, import_tracks
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.scoring import score_rows, verdict
from odm.workflows.teach.training import train_model

File = str | os.PathLike[str]
Files = File | Iterable[File]
Tables: TypeAlias = pd.DataFrame | File | Iterable[pd.DataFrame | File]

_MODEL = "custom"
_TAKES = {
    "tracks": "a DataFrame, a path, or a list of those",
    "sectors": "a path, or a list of paths",
    "votes": "a DataFrame or a path",
    "model": "a checkpoint's path, or what odm.train gave",
}
_READING = [option.name for option in fields(ReadOptions) if option.compare]
_OPTIONS = [*_READING, "ground_elevation"]
_CHOICES = {
    name: get_args(get_args(get_type_hints(ReadOptions)[name])[0])
    for name in ("altitude_unit", "speed_unit", "date_order")
}


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `train` gives. `assess` and `embed` take it as their `model`."""

    scores: pd.DataFrame  # its own, the starter's and a baseline's, on scenes that it had not seen
    notes: list[str]  # on what was read and left out, and on what the scores rest
    checkpoint: bytes = field(repr=False)

    def save(self, path: File) -> None:
        """Write the checkpoint, which `odm model import` reads too."""
        write_atomically(Path(path).expanduser(), self.checkpoint)


def assess(
    tracks: Tables, sectors: Files, model: File | TrainedModel | None = None, **options: Any
) -> pd.DataFrame:
    """Every sector's level for every minute, in the columns of `odm timeline`.

    `tracks` is a DataFrame in the `traffic` library's columns, a recording's path, or a list of
    those. `model` is a checkpoint's path or what `train` gave, and by default the starter. The
    `options` are those of `odm import`, such as `timezone="UTC"`. The result's `attrs["notes"]`
    says what was read and dropped, and where the model's opinion comes from.
    """
    with _centre(tracks, sectors, options) as centre:
        chosen, drawn = centre.model(model), list_sectors(centre.caller)
        tables = list(timeline_tables(centre.caller, drawn, chosen))
        frame = typed_table(pd.concat(tables, ignore_index=True))
    frame.attrs["notes"] = centre.notes
    return frame


def embed(
    tracks: Tables, sectors: Files, model: File | TrainedModel | None = None, **options: Any
) -> pd.DataFrame:
    """A row of unit length for each scene that has a level, indexed by `sector` and `time`.

    The arguments are those of `assess`.
    """
    with _centre(tracks, sectors, options) as centre:
        chosen, drawn = centre.model(model), list_sectors(centre.caller)
        parts = [
            pd.DataFrame(own.embeddings).assign(sector=name, time=own.scenes["tick"])
            for day in days_of(centre.caller, *drawn)
            for name, own in assess_day(centre.caller, drawn, day, chosen).items()
            if len(own.scenes)
        ]
    if not parts:
        raise Refusal("The tracks reach none of the sectors, so there is no scene.")
    frame = pd.concat(parts)
    frame["time"] = pd.to_datetime(frame["time"], unit="s", utc=True).dt.as_unit("us")
    frame = frame.set_index(["sector", "time"]).add_prefix("e")
    frame.attrs["notes"] = centre.notes
    return frame


def train(
    tracks: Tables,
    sectors: Files,
    votes: pd.DataFrame | File,
    *,
    simulated: bool = False,
    seed: int = 0,
    holdout: float | None = None,
    **options: Any,
) -> TrainedModel:
    """Learn from a table of `sector`, `time`, `rater` and `level`, as `odm train` does.

    `simulated` marks votes that no person gave, and the model then says so wherever it is used.
    It is scored by cross-validation, or else on the latest share of scenes, the `holdout`.
    """
    if not isinstance(votes, pd.DataFrame | str | os.PathLike):
        raise _wrong_type("votes", votes)
    [table], settings = _listed(votes, "votes"), Settings(seed=seed, holdout=holdout)
    with _centre(tracks, sectors, options) as centre:
        caller, reading = centre.caller, _reading(options, "timezone", "date_order", "encoding")
        voted = import_votes(caller, centre.file(table, "votes"), reading, simulated=simulated)
        notes = [*centre.notes, *voted.lines(), *build_dataset(caller, "votes")]
        model = train_model(caller, "votes", _MODEL, settings)
        notes += [verdict(model.comparison), model.provenance]
        return TrainedModel(score_rows(model.comparison), notes, model.path.read_bytes())


@dataclass(frozen=True)
class _Centre:
    caller: Caller
    folder: Path
    mapped: bool  # the user has named columns, so any may be read
    notes: list[str] = field(default_factory=list)

    def file(self, table: pd.DataFrame | File, name: str) -> Path:
        """A DataFrame becomes a file, so that one reader checks both."""
        if not isinstance(table, pd.DataFrame):
            return Path(table).expanduser()
        if (headers := pd.Index(map(str, table.columns))).has_duplicates:
            twice = headers[headers.duplicated()][0]
            raise Refusal(f"{name}: Two columns are called '{twice}'. Rename or drop one.")
        columns = {
            header: _column(cells, read=bool(self.mapped or field_of(header, TRACK_NAMES)))
            for header, cells in table.set_axis(headers, axis=1).items()
        }
        pq.write_table(pa.table(columns), self.folder / name)
        return self.folder / name

    def model(self, given: File | TrainedModel | None) -> StoredModel:
        name = None
        if isinstance(given, TrainedModel):
            given.save(self.folder / _MODEL)
            given = self.folder / _MODEL
        if given is not None:
            if not isinstance(given, str | os.PathLike):
                raise _wrong_type("model", given)
            name = import_model(self.caller, Path(given).expanduser(), _MODEL)
        model, sectors = find_model(self.caller, name), list_sectors(self.caller)
        model.require_encoding(ENCODING, sectors[0].name)
        self.notes.append(model.provenance_in(sectors))
        return model


def _column(cells: pd.Series, *, read: bool) -> pa.Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if not read and not all(map(pd.api.types.is_scalar, cells[cells.notna()].iloc[:1])):
        return pa.nulls(len(cells))  # such as lists of receivers, which are slow to spell out
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of several kinds, or Python's objects
        return pa.array(as_text(cells.astype(object)))
    return pa.array(as_text(cells.astype(object))) if pa.types.is_nested(column.type) else column


def _reading(options: dict[str, Any], *names: str) -> ReadOptions:
    given = {name: options[name] for name in names if options.get(name) is not None}
    for name, choices in _CHOICES.items():
        if given.get(name, choices[0]) not in choices:
            raise Refusal(f"{name} must be one of {', '.join(choices)}, not {given[name]!r}.")
    if not isinstance(given.get("columns", {}), Mapping):
        raise TypeError("columns takes a dict, such as {'altitude': 'HEADER'}")
    if "timezone" in given:
        given["timezone"] = str(given["timezone"])  # a tzinfo too
    if "date" in given:
        given["date"] = pd.Timestamp(given["date"]).date()
    return ReadOptions(**given)


def _listed(given: Any, argument: str) -> list[Any]:
    """The `traffic` library's Traffic and Flight hold their DataFrame as `data`."""
    if isinstance(given, str | os.PathLike):
        return [given]
    table = given if isinstance(given, pd.DataFrame) else getattr(given, "data", None)
    if isinstance(table, pd.DataFrame):
        if argument != "sectors":
            named = [level for level in table.index.names if level and level not in table.columns]
            return [table.reset_index(named) if named else table]
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping | io.IOBase):
        return [one for each in given for one in _listed(each, argument)]
    raise _wrong_type(argument, given)


def _wrong_type(argument: str, given: object) -> TypeError:
    return TypeError(f"{argument} takes {_TAKES[argument]}, not {type(given).__name__}")


def _recordings(tracks: Tables) -> dict[str, pd.DataFrame | File]:
    """By the name that messages give them.

    Tables of one aircraft each, as a Traffic's flights are, form one recording if they have the
    same columns. A day's thousand flights would otherwise be a thousand imports.
    """
    listed, groups = _listed(tracks, "tracks"), defaultdict(list)
    for number, each in enumerate(listed):
        addresses = each.get("icao24") if isinstance(each, pd.DataFrame) else None
        is_flight = isinstance(addresses, pd.Series) and (addresses.nunique() == 1 or each.empty)
        shape = [(header, str(kind)) for header, kind in each.dtypes.items()] if is_flight else None
        groups[str(shape or number)].append(number)
    recordings = {}
    for first, *others in groups.values():
        name = f"tracks[{first}]" + f" and {len(others):,} more" * bool(others)
        recordings[name if len(groups) > 1 else "tracks"] = (
            pd.concat(listed[n] for n in (first, *others)) if others else listed[first]
        )
    return recordings


@contextmanager
def _centre(tracks: Tables, sectors: Files, options: dict[str, Any]) -> Iterator[_Centre]:
    if unknown := set(options) - set(_OPTIONS):
        raise TypeError(f"unknown option {min(unknown)!r}. The options are {', '.join(_OPTIONS)}")
    recordings, reading = _recordings(tracks), _reading(options, *_READING)
    outlines = [Path(path).expanduser() for path in _listed(sectors, "sectors")]
    if not (recordings and outlines):
        raise Refusal(f"No {'sectors' if recordings else 'tracks'} were given.")
    with tempfile.TemporaryDirectory(prefix="odm-") as folder, matrices_on_one_thread():
        workspace = Workspace(Path(folder, "workspace"))
        caller = Caller.at_terminal(workspace)
        centre = _Centre(caller, Path(folder), bool(reading.columns))
        try:
            elevation = options.get("ground_elevation", "")
            drawn = import_sectors(caller, outlines, options.get("encoding"), elevation)
            files = [centre.file(each, name) for name, each in recordings.items()]
            for summary in (drawn, *import_tracks(caller, files, reading)):
                centre.notes.extend(summary.lines())
            yield centre
        except Refusal as refusal:
            raise Refusal(_in_python(str(refusal))) from None
        finally:
            workspace.engine.dispose()


def _in_python(message: str) -> str:
    """Messages name the command's options, which are keywords here."""
    message = re.sub(r"\(--column (\w+)=([^)]*)\)", r"(columns={'\1': '\2'})", message)
    return re.sub(r"\(--([a-z-]+) ", lambda found: f"({found[1].replace('-', '_')}=", message)
