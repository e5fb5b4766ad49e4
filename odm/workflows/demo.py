"""The demo: a workspace of its own inside the centre's, so that the two never mix."""

import numpy as np
from sqlalchemy import select

from odm.airspace.demo import demo_reports, demo_sectors
from odm.airspace.readers.recordings import Recording
from odm.store.tables import Dataset, Import, ModelRow, SectorRow, Vote
from odm.store.workspace import Workspace
from odm.workflows.desk import Desk
from odm.workflows.imports import add_recordings, list_imports
from odm.workflows.sectors import save_sectors


def has_own_data(home: Workspace) -> bool:
    with home.read() as db:
        kinds = (SectorRow, Import, Vote, Dataset, ModelRow)
        return any(db.scalar(select(kind.id).limit(1)) for kind in kinds)


def open_demo(home: Workspace) -> Workspace:
    demo = Workspace(home.root / "demo")
    desk = Desk.at_terminal(demo)
    with demo.lock("demo"):
        if not list_imports(desk):
            save_sectors(desk, demo_sectors())
            reports = demo_reports()
            recording = Recording(
                format="simulated traffic",
                rows_read=len(reports),
                dropped={},
                notes=[],
                reports=reports,
                alive_s=np.empty(0, np.int64),
            )
            add_recordings(desk, [("demo", recording)])
    return demo
