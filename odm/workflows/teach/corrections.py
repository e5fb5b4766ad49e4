"""Renaming and deleting training sets and models. What is in use, or being trained, stays."""

from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store.schema import Dataset, Job, ModelRow
from odm.store.workspace import read_setting, write_setting
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.models import StoredModel, free_model_name, promotions_in, starters
from odm.workflows.teach.datasets import free_dataset_name
from odm.workflows.teach.training import JOB, training_job


def rename_dataset(caller: Caller, dataset_id: int, name: str) -> str:
    user = caller.supervisor()
    training_job(caller)  # buries a dead one
    with caller.workspace.write() as db:
        dataset = _idle_dataset(db, dataset_id)
        if (name := free_dataset_name(db, name, dataset.name)) != dataset.name:
            db.execute(update(ModelRow).filter_by(dataset=dataset.name).values(dataset=name))
            record(db, user, f"Renamed the training set {dataset.name} to {name}")
            dataset.name = name
    return name


def delete_dataset(caller: Caller, dataset_id: int) -> None:
    """The votes stay, and so do the models that were trained on it."""
    user = caller.supervisor()
    training_job(caller)
    with caller.workspace.write() as db:
        dataset = _idle_dataset(db, dataset_id)
        for *_, active in promotions_in(caller, db).values():
            if active.dataset == dataset.name:
                raise Refusal(
                    f"The model '{active.name}' is in use, and shows the scenes of "
                    f"'{dataset.name}' as its precedents. Put another model in use first."
                )
        db.execute(update(ModelRow).filter_by(dataset=dataset.name).values(dataset=None))
        record(db, user, f"Deleted the training set {dataset.name}")
        db.delete(dataset)


def rename_model(caller: Caller, model: StoredModel, name: str) -> str:
    user = caller.supervisor()
    training_job(caller)
    with caller.workspace.write() as db:
        row = _row(db, model)
        if (name := free_model_name(db, name, row.name)) == row.name:
            return name
        if name.casefold() in (job.arguments["name"].casefold() for job in _running(db)):
            raise Refusal(f"A model named '{name}' is being trained. Choose another name.")
        promoted = read_setting(db, "promotions", [])
        write_setting(db, "promotions", [name if each == row.name else each for each in promoted])
        _rename_in_records(db, row.name, name)
        record(db, user, f"Renamed the model {row.name} to {name}")
        row.name = name
    return name


def delete_model(caller: Caller, model: StoredModel) -> None:
    """Rolling back passes over it from then on."""
    user = caller.supervisor()
    with caller.workspace.changing_files(), caller.workspace.write() as db:
        row, histories = _row(db, model), promotions_in(caller, db)
        if any(history[-1].name == row.name for history in histories.values()):
            raise Refusal(f"The model '{row.name}' is in use. Put another in use, or roll back.")
        kinds = {each.name: kind for kind, history in histories.items() for each in history}
        last, kept = {kind: history[0].name for kind, history in histories.items()}, []
        for name in read_setting(db, "promotions", []):
            if name not in (row.name, last[kinds[name]]):
                last[kinds[name]] = name
                kept.append(name)
        write_setting(db, "promotions", kept)
        _rename_in_records(db, row.name, f"{row.name} (deleted)")  # its name is free again
        record(db, user, f"Deleted the model {row.name}")
        db.delete(row)


def _running(db: Session) -> list[Job]:
    return list(db.scalars(select(Job).filter_by(key=JOB, state=jobs.RUNNING)))


def _idle_dataset(db: Session, dataset_id: int) -> Dataset:
    if (dataset := db.get(Dataset, dataset_id)) is None:
        raise Refusal("That training set has been deleted.")
    if any(job.arguments["dataset"] == dataset.name for job in _running(db)):
        raise Refusal(f"A model is being trained on '{dataset.name}'. Wait for it, or cancel it.")
    return dataset


def _row(db: Session, model: StoredModel) -> ModelRow:
    if model in starters():
        raise Refusal(f"The model '{model.name}' comes with ODM, and stays as it is.")
    row = db.scalar(select(ModelRow).filter_by(name=model.name, file=model.path.name))
    if row is None:
        raise Refusal(f"The model '{model.name}' has been renamed or deleted meanwhile.")
    return row


def _rename_in_records(db: Session, old: str, new: str) -> None:
    """Scores name the models that were compared, and a finished job the one that it made."""
    for row in db.scalars(select(ModelRow)):
        changed: dict[str, Any] = {"left_out": new} if row.comparison.get("left_out") == old else {}
        if old in (scores := row.comparison.get("scores", {})):
            changed["scores"] = {new if name == old else name: s for name, s in scores.items()}
        row.comparison = row.comparison | changed
    for job in db.scalars(select(Job).filter_by(key=JOB, state=jobs.DONE)):
        if job.arguments["name"] == old:
            job.arguments = job.arguments | {"name": new}
