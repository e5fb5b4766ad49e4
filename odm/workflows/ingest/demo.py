"""The demo: a workspace of its own inside the centre's, so that the two never mix."""

import numpy as np
import pandas as pd
from sqlalchemy import select

from odm.sources.demo import demo_plans, demo_reports, demo_sectors
from odm.sources.tracks.formats import Recording
from odm.store.schema import CaseRow, Dataset, Import, ModelRow, SectorRow, Vote
from odm.store.workspace import Workspace
from odm.workflows.assess.planned import planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest.imports import add_recordings, list_imports
from odm.workflows.ingest.plan_imports import add_plans


def has_own_data(home: Workspace) -> bool:
    with home.read() as db:
        kinds = (SectorRow, Import, Vote, Dataset, ModelRow, CaseRow)
        return any(db.scalar(select(kind.id).limit(1)) for kind in kinds)


def open_demo(home: Workspace) -> Workspace:
    demo = Workspace(home.root / "demo")
    caller = Caller.at_terminal(demo)
    with demo.lock("demo"):
        if not list_imports(caller):
            save_sectors(caller, demo_sectors())
            add_recordings(caller, [("demo", simulated(demo_reports()))])
        if not planned_days(caller):
            add_plans(caller, [("demo plans", simulated(demo_plans()))])
    return demo


def simulated(reports: pd.DataFrame) -> Recording:
    return Recording("simulated traffic", len(reports), {}, [], reports, np.empty(0, np.int64))
