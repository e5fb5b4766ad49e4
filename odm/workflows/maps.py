"""Each model's map: fitted once, in a job, and kept."""

import os
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from odm.assets import STARTER_MAP
from odm.learning.card import read_gallery
from odm.learning.projection import Projection, fit, read_projection, save_projection
from odm.store.tables import Job
from odm.store.workspace import Workspace
from odm.workflows import jobs
from odm.workflows.desk import Desk
from odm.workflows.models import StoredModel, find_model, starter

gallery_of = lru_cache(8)(read_gallery)


def stored_map(desk: Desk, model: StoredModel) -> Projection | None:
    desk.user()
    shipped = [STARTER_MAP] if model.digest == starter().digest else []
    for path in filter(Path.exists, [*shipped, _path(desk.workspace, model)]):
        if projection := _read(path, path.stat().st_mtime_ns, model.path):
            return projection
    return None


def request_map(desk: Desk, model: StoredModel, *, retry: bool = False) -> Projection | Job:
    """The map, or else the job that fits it. After a failure it starts again only on `retry`."""
    if projection := stored_map(desk, model):
        return projection
    key = f"map {model.digest}"
    with desk.workspace.lock("map"):
        # In this order, since a job stores its map before it ends.
        job, projection = jobs.latest(desk, key), stored_map(desk, model)
        if projection:
            return projection
        if job is None or job.state == jobs.DONE or (retry and job.state != jobs.RUNNING):
            jobs.start(desk, key, f"Fitting the map of {model.name}", _job, name=model.name)
            job = jobs.latest(desk, key)
        assert job
        return job


def _path(workspace: Workspace, model: StoredModel) -> Path:
    return workspace.cache / "maps" / f"{model.digest}.safetensors"


@lru_cache(8)
def _read(path: Path, _written_ns: int, checkpoint: Path) -> Projection | None:
    return read_projection(path, gallery_of(checkpoint))


def _job(desk: Desk, report: jobs.Report, name: str) -> str:
    os.environ["NUMBA_NUM_THREADS"] = "1"  # two threads in UMAP can abort the process
    # UMAP fails on import if it cannot keep its compiled code, as in a read-only installation.
    if not os.access(Path(str(getattr(find_spec("umap"), "origin", ""))).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(desk.workspace.cache / "numba"))
    model = find_model(desk, name)
    loaded = model.load()
    save_projection(fit(loaded, report), loaded.gallery, _path(desk.workspace, model))
    return "The map is ready."
