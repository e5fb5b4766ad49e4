"""A small simulated centre, and people to work in it."""

from functools import cache

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from odm.airspace.indicators import formula_level, indicators
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors
from odm.times import iso
from odm.workflows.assess.replays import replays
from odm.workflows.assess.timeline import timeline_tables
from odm.workflows.base import accounts
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import find_model
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.image_imports import import_batches
from odm.workflows.ingest.imports import add_recordings
from odm.workflows.ingest.plan_imports import add_plans

START_S = DEMO_START_S + 4 * 3600 + 1800  # from the quiet night into the morning's peak
END_S = START_S + 2 * 3600
MINUTES = range(START_S, END_S, 60)
PASSWORD = "correct horse"

_day = cache(demo_reports)


def reports(start_s=START_S, end_s=END_S):
    return _day()[_day()["time_ms"].between(start_s * 1000, end_s * 1000 - 1)].copy()


def add_reports(caller, frame, name="recording"):
    return add_recordings(caller, [(name, simulated(frame))])[0]


def add_as_plans(caller, frame, name="plans"):
    return add_plans(caller, [(name, simulated(frame))])[0]


def furnish(caller, start_s=START_S, end_s=END_S):
    """The sectors AVALON and BRIGADOON, with traffic."""
    save_sectors(caller, demo_sectors()[:2])
    add_reports(caller, reports(start_s, end_s))
    return caller


def import_images(caller, path, *arguments, **options):
    return import_batches(caller, [path], *arguments, **options)[0]


def timeline(caller, model=None, **options):
    tables = timeline_tables(caller, list_sectors(caller), find_model(caller, model), **options)
    return pd.concat(tables, ignore_index=True)


def signed_in(caller, name, role="controller"):
    accounts.add_account(Caller.at_terminal(caller.home), name, role, PASSWORD)
    return Caller(caller.workspace, caller.home, accounts.sign_in(caller.home, name, PASSWORD))


def write_formula_votes(caller, path, minutes=MINUTES):
    """One vote a scene, by the starter's formula."""
    rows = [
        (sector.name, iso(replay.tick), "formula", formula_level(indicators(replay.scenes()))[0])
        for sector in list_sectors(caller)
        for replay in replays(caller, sector, minutes, replay_s=0)
    ]
    votes = pd.DataFrame(rows, columns=["sector", "time", "rater", "level"])
    votes.assign(drawn_at_random=True).to_csv(path, index=False)
    return path


def write_dotted_images(folder, count=100, *, labelled=True, seed=0):
    """Numbered images in an encoding of their own, whose level shows in the number of dots."""
    rng = np.random.default_rng(seed)
    for number in range(1, count + 1):
        level = (number - 1) // 3 % 5 + 1
        image = Image.new("RGB", (224, 224))
        for x, y in rng.integers(15, 200, (level * level * 2, 2)):
            ImageDraw.Draw(image).ellipse((x, y, x + 7, y + 7), fill=(250, 200, 40))
        path = folder / (f"L-{level}" if labelled else "") / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path)
    return folder
