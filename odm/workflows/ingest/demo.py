"""The demo: a workspace of its own inside the centre's, so that the two never mix."""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from sqlalchemy import select

from odm.sources.demo import (
    DEMO_COMBINED,
    DEMO_CONFIGURATIONS,
    DEMO_OPENINGS_H,
    DEMO_START_S,
    demo_plans,
    demo_reports,
    demo_sectors,
)
from odm.sources.tracks.formats import Recording
from odm.store.schema import CaseRow, Dataset, Import, ModelRow, SectorRow, Vote
from odm.store.workspace import Workspace, write_setting
from odm.workflows.assess.planned import planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.configurations import Configuration, store_configurations
from odm.workflows.base.monitoring_values import MonitoringValues, set_monitoring_values
from odm.workflows.base.openings import Opening, store_openings
from odm.workflows.base.sectors import combine_sectors, list_sectors, save_sectors
from odm.workflows.ingest.imports import add_recordings, list_imports
from odm.workflows.ingest.plan_imports import add_plans

_CONFIGURED = "demo_configured"


def has_own_data(home: Workspace) -> bool:
    with home.read() as db:
        kinds = (SectorRow, Import, Vote, Dataset, ModelRow, CaseRow)
        return any(db.scalar(select(kind.id).limit(1)) for kind in kinds)


def open_demo(home: Workspace) -> Workspace:
    demo = Workspace(home.root / "demo")
    caller = Caller.at_terminal(demo)
    reports = cache(demo_reports)
    with demo.lock("demo"):
        if not list_imports(caller):
            save_sectors(caller, demo_sectors())
            add_recordings(caller, [("demo", simulated(reports()))])
        if not planned_days(caller):
            add_plans(caller, [("demo plans", simulated(demo_plans(reports())))])
        if not demo.setting(_CONFIGURED):
            _configure(caller)
    return demo


def _configure(caller: Caller) -> None:
    """Once, so that what a visitor changes stays changed."""
    for name, parts in DEMO_COMBINED.items():
        if name not in [sector.name for sector in list_sectors(caller)]:
            combine_sectors(caller, name, parts)
    names = [sector.name for sector in list_sectors(caller)]
    set_monitoring_values(caller, names, MonitoringValues(12, 21, 60))
    centre = centres_of(caller)["ALL"]
    own = {name: Configuration(centre, name, each) for name, each in DEMO_CONFIGURATIONS.items()}
    scheme = [
        Opening(DEMO_START_S + 3600 * first, DEMO_START_S + 3600 * end, own[DEMO_OPENINGS_H[first]])
        for first, end in pairwise([*DEMO_OPENINGS_H, 24])
    ]
    with caller.workspace.write() as db:
        store_configurations(db, own.values())
        store_openings(db, scheme)
        write_setting(db, _CONFIGURED, True)


def simulated(reports: pd.DataFrame) -> Recording:
    return Recording("simulated traffic", len(reports), {}, [], reports, np.empty(0, np.int64))
