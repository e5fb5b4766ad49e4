"""Maps for tests that are not about UMAP, which takes a minute to start on a new machine."""

import numpy as np

from odm.analysis.embedding_map import EmbeddingMap, save_map
from odm.workflows.base.models import find_model
from odm.workflows.base.sectors import days_of, list_sectors
from odm.workflows.explain.embedding_map import map_path, stored_map
from odm.workflows.explain.mapped_scenes import map_scenes


def store_plain_map(caller, name):
    """The gallery's two principal components, where a fit would have put its map."""
    model = find_model(caller, name)
    gallery = model.gallery
    centred = gallery.embeddings - gallery.embeddings.mean(axis=0)
    places = 5 * centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    path = map_path(caller.workspace, model)
    save_map(EmbeddingMap(gallery.embeddings, places, gallery.levels - 1), gallery, path)
    return path


def mapped_scenes_of(caller, name=None, sectors=None):
    model, sectors = find_model(caller, name), sectors or list_sectors(caller)
    days = days_of(caller, sectors[0])
    return map_scenes(caller, model, stored_map(caller, model), sectors, days, lambda _: None)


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
    """Of the chosen scene. Found and measured in one step, since every repaint replaces it."""
    stage = page.locator(".stage:has(.halo)")
    box = stage.evaluate("node => node.querySelector('.halo').getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
