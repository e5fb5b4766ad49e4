"""The demo: a workspace of its own inside the centre's, so that the two never mix."""

import numpy as np
from sqlalchemy import select

from odm.sources.demo import demo_reports, demo_sectors
from odm.sources.tracks.formats import Recording
from odm.store.schema import CaseRow, Dataset, Import, ModelRow, SectorRow, Vote
from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest.imports import add_recordings, list_imports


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
            reports = demo_reports()
            recording = Recording(
                format="simulated traffic",
                rows_read=len(reports),
                dropped={},
                notes=[],
                reports=reports,
                alive_s=np.empty(0, np.int64),
            )
            add_recordings(caller, [("demo", recording)])
    return demo
