"""Each model's map: fitted once, in a job, and kept."""

import os
from importlib.util import find_spec
from pathlib import Path

from odm.analysis.embedding_map import EmbeddingMap, fit, read_map, save_map
from odm.assets import SHIPPED_MAPS
from odm.store.cache import cache_path, cached
from odm.store.schema import Job
from odm.store.workspace import Workspace
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, find_model, starters


def stored_map(caller: Caller, model: StoredModel) -> EmbeddingMap | None:
    caller.user()
    shipped = [SHIPPED_MAPS[own.path] for own in starters() if own.digest == model.digest]
    for path in filter(Path.exists, [*shipped, map_path(caller.workspace, model)]):
        if embedding_map := _read(path, model):
            return embedding_map
    return None


def request_map(caller: Caller, model: StoredModel, *, retry: bool = False) -> EmbeddingMap | Job:
    """The map, or else the job that fits it. After a failure it starts again only on `retry`."""
    if embedding_map := stored_map(caller, model):
        return embedding_map
    key = f"map {model.digest}"
    with caller.workspace.lock("map"):
        # In this order, since a job stores its map before it ends.
        job, embedding_map = jobs.latest(caller, key), stored_map(caller, model)
        if embedding_map:
            return embedding_map
        if job is None or job.state == jobs.DONE or (retry and job.state != jobs.RUNNING):
            jobs.start(caller, key, f"Fitting the map of {model.name}", _job, name=model.name)
            job = jobs.latest(caller, key)
        assert job
        return job


def map_path(workspace: Workspace, model: StoredModel) -> Path:
    return cache_path(workspace, "maps", model).with_suffix(".safetensors")


@cached
def _read(path: Path, model: StoredModel) -> EmbeddingMap | None:
    return read_map(path, model.gallery)


def _job(caller: Caller, report: jobs.Report, name: str) -> str:
    os.environ["NUMBA_NUM_THREADS"] = "1"  # two threads in UMAP can abort the process
    # UMAP fails on import if it cannot keep its compiled code, as in a read-only installation.
    if not os.access(Path(str(getattr(find_spec("umap"), "origin", ""))).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(caller.workspace.cache / "numba"))
    model = find_model(caller, name)
    loaded = model.load()
    save_map(fit(loaded, report), loaded.gallery, map_path(caller.workspace, model))
    return "The map is ready."
