"""The calls for analysts: `odm.assess`, `odm.embed` and `odm.train`.

Each runs the commands' own workflows on a private scratch folder, which it removes again. So it
reads, cleans, assesses and refuses exactly as they do, and touches no workspace.
"""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeAlias, get_args, get_type_hints

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from odm.errors import Refusal
from odm.files import write_atomically
from odm.imaging.encoding import ENCODING
from odm.learning.settings import Settings
from odm.sources.recording import ReadOptions
from odm.sources.tables.values import as_text
from odm.store.workspace import Workspace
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
            for day in days_of(centre.caller, drawn[0])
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
    settings = Settings(seed=seed, holdout=holdout)
    with _centre(tracks, sectors, options) as centre:
        caller, reading = centre.caller, _reading(options, "timezone", "date_order", "encoding")
        voted = import_votes(caller, centre.file(votes, "votes"), reading, simulated=simulated)
        notes = [*centre.notes, *voted.lines(), *build_dataset(caller, "votes")]
        model = train_model(caller, "votes", _MODEL, settings)
        notes += [verdict(model.comparison), model.provenance]
        return TrainedModel(score_rows(model.comparison), notes, model.path.read_bytes())


@dataclass(frozen=True)
class _Centre:
    caller: Caller
    folder: Path
    notes: list[str] = field(default_factory=list)

    def file(self, table: pd.DataFrame | File, name: str) -> Path:
        """A DataFrame becomes a file, so that one reader checks both."""
        if not isinstance(table, pd.DataFrame):
            return Path(table).expanduser()
        named = [level for level in table.index.names if level and level not in table.columns]
        table = table.reset_index(named) if named else table
        if table.columns.has_duplicates:
            twice = table.columns[table.columns.duplicated()][0]
            raise Refusal(f"{name}: Two columns are called '{twice}'. Rename or drop one.")
        columns = {str(header): _column(cells) for header, cells in table.items()}
        pq.write_table(pa.table(columns), self.folder / name)
        return self.folder / name

    def model(self, given: File | TrainedModel | None) -> StoredModel:
        name = None
        if isinstance(given, TrainedModel):
            given.save(self.folder / _MODEL)
            given = self.folder / _MODEL
        if given is not None:
            name = import_model(self.caller, Path(given).expanduser(), _MODEL)
        model, sectors = find_model(self.caller, name), list_sectors(self.caller)
        model.require_encoding(ENCODING, sectors[0].name)
        self.notes.append(model.provenance_in(sectors))
        return model


def _column(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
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
    if "date" in given:
        given["date"] = pd.Timestamp(given["date"]).date()
    return ReadOptions(**given)


def _listed(given: Any) -> list[Any]:
    """The `traffic` library's Traffic and Flight hold their DataFrame as `data`."""
    if isinstance(given, pd.DataFrame | str | os.PathLike):
        return [given]
    if isinstance(getattr(given, "data", None), pd.DataFrame):
        return [given.data]
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise TypeError(f"expected a DataFrame or paths, not {type(given).__name__}")
    return [one for each in given for one in _listed(each)]


@contextmanager
def _centre(tracks: Tables, sectors: Files, options: dict[str, Any]) -> Iterator[_Centre]:
    if unknown := set(options) - set(_OPTIONS):
        raise TypeError(f"unknown option {min(unknown)!r}. The options are {', '.join(_OPTIONS)}")
    recordings, outlines = _listed(tracks), [Path(path).expanduser() for path in _listed(sectors)]
    if not (recordings and outlines):
        raise Refusal(f"No {'sectors' if recordings else 'tracks'} were given.")
    with tempfile.TemporaryDirectory(prefix="odm-") as folder, threadpool_limits(1, "blas"):
        workspace = Workspace(Path(folder, "workspace"))
        centre = _Centre(caller := Caller.at_terminal(workspace), Path(folder))
        try:
            elevation = options.get("ground_elevation", "")
            drawn = import_sectors(caller, outlines, options.get("encoding"), elevation)
            files = [
                centre.file(each, f"tracks[{number}]" if recordings[1:] else "tracks")
                for number, each in enumerate(recordings)
            ]
            for summary in (drawn, *import_tracks(caller, files, _reading(options, *_READING))):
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
