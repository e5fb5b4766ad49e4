"""The workspace's models, and which of them is in use."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.assets import STARTER
from odm.errors import Refusal
from odm.learning.card import Gallery, ModelCard, read_card, read_gallery
from odm.learning.checkpoint import load
from odm.learning.model import Model
from odm.store.cache import cached
from odm.store.schema import ModelRow
from odm.store.workspace import file_name, read_setting, write_setting
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.names import checked_name, find_name

STARTER_NAME = "starter"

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
        if self.name == STARTER_NAME:
            return (
                "Starter model: it learnt a formula on simulated traffic. "
                "No controller's judgement is in these levels."
            )
        return f"The model {self.name} learnt its levels from {SOURCES[self.card.source]}."

    def load(self) -> Model:
        return _load(self.path)

    def require_encoding(self, encoding: str, sector: str) -> None:
        if encoding != self.card.encoding:
            raise Refusal(self.mismatch(encoding, sector))

    def mismatch(self, encoding: str, sector: str) -> str:
        return (
            f"The model '{self.name}' reads images in the encoding '{self.card.encoding}', but "
            f"those of '{sector}' are '{encoding}'. Choose a model that was trained on such images "
            "(--model), or train one: label some, then use the Training sets and Models pages, or "
            "`odm dataset build` and `odm train`."
        )


_card, _gallery, _load = cached(read_card), cached(read_gallery), cached(load)


@cache
def starter() -> StoredModel:
    return StoredModel(STARTER_NAME, STARTER, file_name(STARTER.read_bytes(), ""))


def list_models(caller: Caller) -> list[StoredModel]:
    caller.user()
    files = caller.workspace.files
    with caller.workspace.read() as db:
        own = [
            StoredModel(r.name, files / r.file, Path(r.file).stem, r.dataset, r.comparison)
            for r in db.scalars(select(ModelRow).order_by(ModelRow.id))
        ]
    return [starter(), *own]


def promotions(caller: Caller) -> list[str]:
    """The models that were put in use and not rolled back. The last is the active one."""
    caller.user()
    return [STARTER_NAME, *caller.workspace.setting("promotions", [])]


def find_model(caller: Caller, name: str | None = None) -> StoredModel:
    """The model of this name, or else the active one."""
    models = {model.name: model for model in list_models(caller)}
    return models[find_name(name, models, "model") if name else promotions(caller)[-1]]


def model_for(caller: Caller, encoding: str) -> StoredModel:
    """The active model, unless only another can read this encoding: promoted ones, then newest."""
    models = {model.name: model for model in list_models(caller)}
    order = [*reversed(promotions(caller)), *reversed(models)]
    return models[next((n for n in order if models[n].card.encoding == encoding), order[0])]


def promote(caller: Caller, name: str) -> None:
    user, model = caller.supervisor(), find_model(caller, name)
    with caller.workspace.write() as db:
        history = read_setting(db, "promotions", [])
        if [STARTER_NAME, *history][-1] != model.name:
            write_setting(db, "promotions", [*history, model.name])
            record(db, user, f"Promoted the model {model.name}")


def roll_back(caller: Caller) -> str:
    """Undo the last promotion, and return the name of the model now in use."""
    user = caller.supervisor()
    with caller.workspace.write() as db:
        history: list[str] = read_setting(db, "promotions", [])
        *earlier, last = STARTER_NAME, *history
        if not earlier:
            raise Refusal("No model has been promoted, so there is nothing to roll back.")
        write_setting(db, "promotions", earlier[1:])
        record(db, user, f"Rolled back from the model {last} to {earlier[-1]}")
    return earlier[-1]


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
            db.add(ModelRow(name=name, file=file, dataset=dataset, comparison=comparison or {}))
            if dataset is None:
                record(db, user, f"Imported the model {name}")
    return name


def free_model_name(db: Session, name: str) -> str:
    name = checked_name(name, "model")
    if name.casefold() in map(str.casefold, [STARTER_NAME, *db.scalars(select(ModelRow.name))]):
        raise Refusal(f"There is a model named '{name}' already. Choose another name.")
    return name
