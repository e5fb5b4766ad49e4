"""The workspace's models, and which of them is in use for each kind of input."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from odm.assets import IMAGE_STARTER, STARTER
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, origin_words
from odm.imaging.framing import Framing
from odm.learning.card import Gallery, ModelCard, read_card, read_gallery
from odm.learning.checkpoint import load
from odm.learning.evaluation import BASELINES
from odm.learning.model import Model
from odm.store.cache import cached
from odm.store.schema import ModelRow, SectorRow
from odm.store.workspace import file_name, read_setting, write_setting
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.names import find_name, free_name
from odm.workflows.base.sectors import StoredSector

STARTER_NAME, IMAGE_STARTER_NAME = "starter", "image-starter"

SOURCES = {
    "people": "controllers' votes",
    "file": "the labels that came with imported images",
    "simulated": "the votes of a simulated panel, not of controllers",
    "formula": "a formula, not from controllers",
}


@dataclass(frozen=True)
class StoredModel:
    name: str
    path: Path
    digest: str  # of the file's content
    dataset: str | None = None
    comparison: dict[str, Any] = field(default_factory=dict)

    @property
    def cache_key(self) -> str:
        return self.digest

    @property
    def gallery(self) -> Gallery:
        return _gallery(self.path)

    @property
    def card(self) -> ModelCard:
        return _card(self.path)

    @property
    def provenance(self) -> str:
        """The one line that every page shows with this model's levels."""
        if self.path == IMAGE_STARTER:
            return (
                "Provisional levels, from a formula on the aircraft that are found in each image. "
                "No controller's judgement is in them. Vote on some images to teach it yours."
            )
        if self.name == STARTER_NAME:
            return (
                "Starter model: it learnt a formula on simulated traffic. "
                "No controller's judgement is in these levels."
            )
        return self.damage or (
            f"The model {self.name} learnt its levels from {SOURCES[self.card.source]}."
        )

    @property
    def damage(self) -> str | None:
        """What to tell the user if the checkpoint cannot be read."""
        try:
            _card(self.path)
        except (Refusal, OSError):
            fault = "damaged" if self.path.exists() else "missing"
            return (
                f"The model '{self.name}' gives no levels: its file {self.path} is {fault}. "
                "Copy that back from a backup, or put another model in use."
            )
        return None

    def provenance_in(self, sectors: Sequence[StoredSector]) -> str:
        """With the sectors that had no votes, and so keep the starter's opinion."""
        drawn = [sector.airspace for sector in sectors if sector.airspace and not self.damage]
        unvoted = [sector.name for sector in drawn if self.load().falls_back(sector)]
        names = ", ".join(unvoted) if len(unvoted) <= 5 else f"{len(unvoted)} of these sectors"
        rest = f" It has no votes from {names}: there it shows the starter's formula."
        if reframed := ", ".join(sector.name for sector in sectors if self._reframed(sector)):
            return (
                f"{self.provenance} The crop or masks of {reframed} have changed: train it again."
            )
        if not self.damage and self.card.backbone == "pictures" and self.card.fine_tuned:
            return f"{self.provenance} Images of another display get provisional levels."
        return self.provenance + rest * bool(unvoted)

    def _reframed(self, sector: StoredSector) -> bool:
        learnt = self.comparison.get("framings", {}).get(sector.name)
        return bool(learnt and not self.damage and Framing.from_json(learnt) != sector.framing)

    def load(self) -> Model:
        return _load(self.path)

    def reads(self, encoding: str) -> bool:
        return not self.damage and self.card.reads(encoding)

    def require_whole(self) -> None:
        if damage := self.damage:
            raise Refusal(damage)

    def require_encoding(self, encoding: str, sector: str) -> None:
        if not self.reads(encoding):
            raise Refusal(self.mismatch(encoding, sector))

    def mismatch(self, encoding: str, sector: str) -> str:
        if self.damage:
            return self.damage
        own = self.card.encoding
        reads = "tracks" if own == ENCODING else f"images {origin_words(own)}"
        has = "tracks" if encoding == ENCODING else f"images {origin_words(encoding)}"
        return (
            f"The model '{self.name}' reads {reads}, but '{sector}' has {has}. "
            "Choose another model, or label some of its scenes and train one."
        )


_card, _gallery, _load = cached(read_card), cached(read_gallery), cached(load)


@cache
def starters() -> list[StoredModel]:
    """The one for tracks, and the one for all other images."""
    shipped = {STARTER_NAME: STARTER, IMAGE_STARTER_NAME: IMAGE_STARTER}
    return [StoredModel(n, path, file_name(path.read_bytes(), "")) for n, path in shipped.items()]


def starter(encoding: str = ENCODING) -> StoredModel:
    return starters()[encoding != ENCODING]


def list_models(caller: Caller) -> list[StoredModel]:
    """The image starter is among them once the workspace has images for it."""
    caller.user()
    with caller.workspace.read() as db:
        stored = [
            _stored(caller, row) for row in db.scalars(select(ModelRow).order_by(ModelRow.id))
        ]
        images = db.scalar(select(SectorRow.id).where(SectorRow.encoding != ENCODING).limit(1))
        return [*starters()[: 1 + (images is not None)], *stored]


def promotions(caller: Caller) -> dict[str, list[StoredModel]]:
    """By encoding: its starter, then those put in use and not rolled back. The last is active."""
    caller.user()
    with caller.workspace.read() as db:
        return promotions_in(caller, db)


def provenance_of(uses: Sequence[tuple[StoredModel, StoredSector]]) -> list[str]:
    """A line for each model, on the sectors that it is used in."""
    models = {model.name: model for model, _ in uses}
    return [
        model.provenance_in([sector for own, sector in uses if own.name == name])
        for name, model in models.items()
    ]


def model_for(caller: Caller, encoding: str) -> StoredModel:
    """The active model for this kind of input. Without one, its starter."""
    return promotions(caller).get(encoding, [starter(encoding)])[-1]


def named_model(caller: Caller, name: str) -> StoredModel:
    models = {model.name: model for model in list_models(caller)}
    return models[find_name(name, models, "model")]


def find_model(caller: Caller, name: str | None = None) -> StoredModel:
    """The model of this name, or else the active one for tracks. A damaged one is refused."""
    model = named_model(caller, name) if name else model_for(caller, ENCODING)
    model.require_whole()
    return model


def promote(caller: Caller, name: str) -> None:
    """Put a model in use for the kind of input that it reads. Other kinds keep theirs."""
    user, model = caller.supervisor(), find_model(caller, name)
    with caller.workspace.write() as db:
        if model not in promotions_in(caller, db).get(model.card.encoding, [])[-1:]:
            marked = update(ModelRow).filter_by(name=model.name).values(promoted=True)
            if not db.connection().execute(marked).rowcount and model not in starters():
                raise Refusal(f"The model '{model.name}' has been renamed or deleted meanwhile.")
            write_setting(db, "promotions", [*read_setting(db, "promotions", []), model.name])
            record(db, user, f"Promoted the model {model.name}")


def roll_back(caller: Caller, name: str | None = None) -> str:
    """Undo this active model's promotion, or the latest. Returns who takes its place."""
    user = caller.supervisor()
    with caller.workspace.write() as db:
        if not (names := read_setting(db, "promotions", [])[::-1]):
            raise Refusal("No model has been promoted, so there is nothing to roll back.")
        name = name or names[0]
        histories = [history for history in promotions_in(caller, db).values() if history[1:]]
        before = {history[-1].name: history[-2].name for history in histories}
        if name not in before:
            raise Refusal(f"The model '{name}' has been replaced or rolled back meanwhile.")
        names.remove(name)
        write_setting(db, "promotions", names[::-1])
        record(db, user, f"Rolled back from the model {name} to {before[name]}")
    return before[name]


def promotions_in(caller: Caller, db: Session) -> dict[str, list[StoredModel]]:
    """The setting is one list of names for all kinds, oldest first."""
    rows = {row.name: row for row in db.scalars(select(ModelRow))}
    kinds = db.scalars(select(SectorRow.encoding).order_by(SectorRow.id))
    found = {encoding: [starter(encoding)] for encoding in (ENCODING, *kinds) if encoding}
    for name in read_setting(db, "promotions", []):
        model = _stored(caller, rows[name]) if name in rows else starters()[name != STARTER_NAME]
        encoding = (rows[name].encoding or ENCODING) if model.damage else model.card.encoding
        found.setdefault(encoding, [starter(encoding)]).append(model)
    return found


def _stored(caller: Caller, row: ModelRow) -> StoredModel:
    path = caller.workspace.files / row.file
    return StoredModel(row.name, path, path.stem, row.dataset, row.comparison)


def export_model(caller: Caller, name: str) -> bytes:
    caller.supervisor()
    return find_model(caller, name).path.read_bytes()


def import_model(caller: Caller, path: Path, name: str | None = None) -> str:
    caller.supervisor()
    load(path)  # refuses a damaged file
    return add_model(caller, name or path.stem, path.read_bytes())


def add_model(
    caller: Caller,
    name: str,
    checkpoint: bytes,
    dataset: str | None = None,
    comparison: dict[str, Any] | None = None,
) -> str:
    user = caller.supervisor()
    with caller.workspace.changing_files():
        file = caller.workspace.put(checkpoint, ".safetensors")
        with caller.workspace.write() as db:
            name = free_model_name(db, name)
            row = ModelRow(name=name, file=file, dataset=dataset, comparison=comparison or {})
            row.encoding = _stored(caller, row).card.encoding
            db.add(row)
            if dataset is None:
                record(db, user, f"Imported the model {name}")
    return name


def free_model_name(db: Session, name: str, own: str | None = None) -> str:
    """Scores are kept by name, so a baseline's is taken too."""
    taken = [STARTER_NAME, IMAGE_STARTER_NAME, *BASELINES, *db.scalars(select(ModelRow.name))]
    return free_name(name, taken, "model", own)
