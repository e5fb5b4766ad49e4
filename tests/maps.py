"""Maps for tests that are not about UMAP, which takes a minute to start on a new machine."""

import numpy as np

from odm.learning.projection import Projection, save_projection
from odm.workflows.atlas import build_atlas
from odm.workflows.maps import gallery_of, stored_map
from odm.workflows.models import find_model
from odm.workflows.sectors import days_of, list_sectors


def store_plain_map(desk, name):
    """The gallery's two principal components, where a fit would have put its map."""
    model = find_model(desk, name)
    gallery = gallery_of(model.path)
    centred = gallery.embeddings - gallery.embeddings.mean(axis=0)
    places = 5 * centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    path = desk.workspace.cache / "maps" / f"{model.digest}.safetensors"
    save_projection(Projection(gallery.embeddings, places, gallery.levels - 1), gallery, path)
    return path


def atlas_of(desk, name=None, sectors=None):
    model, sectors = find_model(desk, name), sectors or list_sectors(desk)
    days = days_of(desk, sectors[0])
    return build_atlas(desk, model, stored_map(desk, model), sectors, days, lambda _: None)


def lasso(page, start, end, *, area=".stage", release=True):
    """A square between these shares of the map's width and height, begun away from its buttons."""
    box = page.locator(area).first.bounding_box()
    corners = [(end, end), (start, end), (start, start), (end, start)]
    for i, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if i == 0:
            page.mouse.down()
    if release:
        page.mouse.up()


def screen_place(page):
    """Of the chosen scene."""
    box = page.locator(".stage .halo").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
