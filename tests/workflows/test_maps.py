import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import func, select

from odm.learning.checkpoint import save
from odm.learning.projection import Projection
from odm.learning.settings import Settings
from odm.store.tables import Job
from odm.workflows import jobs
from odm.workflows.datasets import build_dataset
from odm.workflows.image_imports import import_images
from odm.workflows.maps import request_map
from odm.workflows.models import find_model, import_model, starter
from odm.workflows.training import train_model
from tests.centre import signed_in, write_dotted_images
from tests.maps import atlas_of, store_plain_map


def fits(desk):
    with desk.workspace.read() as db:
        return db.scalar(select(func.count(Job.id)))


def outcome(desk, model):
    while getattr(found := request_map(desk, model), "state", None) == jobs.RUNNING:
        time.sleep(0.2)
    return found


@pytest.fixture
def image_model(desk, tmp_path):
    import_images(desk, write_dotted_images(tmp_path / "images", 45), "S")
    build_dataset(desk, "set")
    return train_model(desk, "set", "dots", Settings(epochs=2))


def test_the_starters_map_needs_no_fit(desk):
    assert isinstance(request_map(desk, starter()), Projection) and not fits(desk)


def test_no_page_loads_umap():
    modules = "odm.ui.explorer, odm.ui.map_scope, odm.ui.why, sys"
    check = f"import {modules}; print({{'umap', 'numba', 'sklearn', 'torch'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.mark.slow
def test_five_people_at_once_cause_one_fit(desk, image_model):
    people = [signed_in(desk, f"controller-{n}") for n in range(5)]
    with ThreadPoolExecutor(5) as pool:
        found = list(pool.map(lambda person: outcome(person, image_model), people))
    assert fits(desk) == 1
    assert all(np.array_equal(projection.places, found[0].places) for projection in found)
    atlas = atlas_of(people[0], "dots")
    assert atlas.scenes["tick"].tolist() == list(range(1, 46)) and atlas.elsewhere.empty
    assert atlas.scenes[["x", "y"]].notna().all(axis=None) and atlas.scenes["trained"].sum() == 36


@pytest.mark.slow
def test_a_failed_fit_starts_again_only_when_asked(desk, image_model, tmp_path):
    model = image_model.load()
    same = np.tile(model.gallery.embeddings[:1], (len(model.gallery.levels), 1))
    save(replace(model, gallery=replace(model.gallery, embeddings=same)), tmp_path / "flat")
    flat = find_model(desk, import_model(desk, tmp_path / "flat"))
    assert "too few scenes apart" in outcome(desk, flat).message
    assert request_map(desk, flat).state == jobs.FAILED and fits(desk) == 1
    assert request_map(desk, flat, retry=True).state == jobs.RUNNING and fits(desk) == 2
    outcome(desk, flat)


def test_a_damaged_map_is_fitted_again(desk, tmp_path):
    save(starter().load().with_scores({}), tmp_path / "other")
    model = find_model(desk, import_model(desk, tmp_path / "other"))
    path = store_plain_map(desk, "other")
    assert isinstance(request_map(desk, model), Projection)
    path.write_bytes(b"")
    job = request_map(desk, model)
    jobs.cancel(desk, job.id)
    assert job.state == jobs.RUNNING
