import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import func, select

from odm.analysis.embedding_map import EmbeddingMap
from odm.learning.checkpoint import save
from odm.learning.settings import Settings
from odm.store.schema import Job
from odm.workflows.base import jobs
from odm.workflows.base.models import find_model, import_model, starter
from odm.workflows.explain.embedding_map import request_map
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.training import train_model
from tests.centre import import_images, signed_in, write_dotted_images
from tests.maps import mapped_scenes_of, store_plain_map
from tests.waiting import wait_until


def fits(caller):
    with caller.workspace.read() as db:
        return db.scalar(select(func.count(Job.id)))


def outcome(caller, model):
    wait_until(lambda: getattr(request_map(caller, model), "state", None) != jobs.RUNNING, 500)
    return request_map(caller, model)


@pytest.fixture
def image_model(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "images", 45), "S")
    build_dataset(caller, "set")
    return train_model(caller, "set", "dots", Settings(epochs=1, holdout=0.2))


def test_the_starters_map_needs_no_fit(caller):
    assert isinstance(request_map(caller, starter()), EmbeddingMap) and not fits(caller)


def test_no_page_loads_umap():
    modules = (
        "odm.ui.embedding.map_view, odm.ui.embedding.map_scope, odm.ui.timeline.answering, sys"
    )
    check = f"import {modules}; print({{'umap', 'numba', 'sklearn', 'torch'}} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", check], text=True, timeout=60).strip()
        == "set()"
    )


@pytest.mark.slow
def test_five_people_at_once_cause_one_fit(caller, image_model):
    people = [signed_in(caller, f"controller-{n}") for n in range(5)]
    with ThreadPoolExecutor(5) as pool:
        found = list(pool.map(lambda person: outcome(person, image_model), people))
    assert fits(caller) == 1
    assert all(np.array_equal(embedding_map.places, found[0].places) for embedding_map in found)
    mapped = mapped_scenes_of(people[0], "dots")
    assert mapped.scenes["tick"].tolist() == list(range(1, 46)) and mapped.elsewhere.empty
    assert mapped.scenes[["x", "y"]].notna().all(axis=None) and mapped.scenes["trained"].sum() == 36


@pytest.mark.slow
def test_a_failed_fit_starts_again_only_when_asked(caller, image_model, tmp_path):
    model = image_model.load()
    same = np.tile(model.gallery.embeddings[:1], (len(model.gallery.levels), 1))
    save(replace(model, gallery=replace(model.gallery, embeddings=same)), tmp_path / "flat")
    flat = find_model(caller, import_model(caller, tmp_path / "flat"))
    assert "too few scenes apart" in outcome(caller, flat).message
    assert request_map(caller, flat).state == jobs.FAILED and fits(caller) == 1
    assert request_map(caller, flat, retry=True).state == jobs.RUNNING and fits(caller) == 2
    outcome(caller, flat)


def test_a_damaged_map_is_fitted_again(caller, tmp_path):
    save(starter().load().with_scores({}), tmp_path / "other")
    model = find_model(caller, import_model(caller, tmp_path / "other"))
    path = store_plain_map(caller, "other")
    assert isinstance(request_map(caller, model), EmbeddingMap)
    path.write_bytes(b"")
    job = request_map(caller, model)
    jobs.cancel(caller, job.id)
    assert job.state == jobs.RUNNING
