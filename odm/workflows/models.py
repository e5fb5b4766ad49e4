"""The workspace's models, and which of them is in use."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.assets import STARTER
from odm.errors import Refusal
from odm.learning.card import ModelCard, read_card
from odm.store.tables import ModelRow
from odm.store.workspace import file_name, read_setting, write_setting
from odm.workflows.desk import Desk, record
from odm.workflows.names import checked_name, find_name

if TYPE_CHECKING:
    from odm.learning.model import Model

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

    def load(self) -> "Model":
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


_card = lru_cache(64)(read_card)


@lru_cache(4)
def _load(path: Path) -> "Model":
    from odm.learning.checkpoint import load

    return load(path)


@cache
def starter() -> StoredModel:
    return StoredModel(STARTER_NAME, STARTER, file_name(STARTER.read_bytes(), ""))


def list_models(desk: Desk) -> list[StoredModel]:
    desk.user()
    files = desk.workspace.files
    with desk.workspace.read() as db:
        own = [
            StoredModel(r.name, files / r.file, Path(r.file).stem, r.dataset, r.comparison)
            for r in db.scalars(select(ModelRow).order_by(ModelRow.id))
        ]
    return [starter(), *own]


def promotions(desk: Desk) -> list[str]:
    """The models that were put in use and not rolled back. The last is the active one."""
    desk.user()
    return [STARTER_NAME, *desk.workspace.setting("promotions", [])]


def find_model(desk: Desk, name: str | None = None) -> StoredModel:
    """The model of this name, or else the active one."""
    models = {model.name: model for model in list_models(desk)}
    return models[find_name(name, models, "model") if name else promotions(desk)[-1]]


def model_for(desk: Desk, encoding: str) -> StoredModel:
    """The active model, unless only another can read this encoding: promoted ones, then newest."""
    models = {model.name: model for model in list_models(desk)}
    order = [*reversed(promotions(desk)), *reversed(models)]
    return models[next((n for n in order if models[n].card.encoding == encoding), order[0])]


def promote(desk: Desk, name: str) -> None:
    user, model = desk.supervisor(), find_model(desk, name)
    with desk.workspace.write() as db:
        history = read_setting(db, "promotions", [])
        if [STARTER_NAME, *history][-1] != model.name:
            write_setting(db, "promotions", [*history, model.name])
            record(db, user, f"Promoted the model {model.name}")


def roll_back(desk: Desk) -> str:
    """Undo the last promotion, and return the name of the model now in use."""
    user = desk.supervisor()
    with desk.workspace.write() as db:
        history: list[str] = read_setting(db, "promotions", [])
        *earlier, last = STARTER_NAME, *history
        if not earlier:
            raise Refusal("No model has been promoted, so there is nothing to roll back.")
        write_setting(db, "promotions", earlier[1:])
        record(db, user, f"Rolled back from the model {last} to {earlier[-1]}")
    return earlier[-1]


def export_model(desk: Desk, name: str) -> bytes:
    desk.supervisor()
    return find_model(desk, name).path.read_bytes()


def import_model(desk: Desk, path: Path, name: str | None = None) -> str:
    from odm.learning.checkpoint import load

    desk.supervisor()
    load(path)  # refuses a damaged file
    return add_model(desk, name or path.stem, path.read_bytes())


def add_model(
    desk: Desk,
    name: str,
    checkpoint: bytes,
    dataset: str | None = None,
    comparison: dict[str, Any] | None = None,
) -> str:
    user = desk.supervisor()
    with desk.workspace.changing_files():
        file = desk.workspace.put(checkpoint, ".safetensors")
        with desk.workspace.write() as db:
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
