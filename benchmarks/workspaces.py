"""The demo and the Swiss day as workspaces, kept between runs, with the starter's levels."""

from benchmarks.data import OUT
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.demo import open_demo
from odm.workflows.desk import Desk
from odm.workflows.imports import list_imports
from odm.workflows.periods import levels_between, timed_days
from odm.workflows.samples import import_switzerland
from odm.workflows.sectors import list_sectors


def demo_desk():
    return Desk.at_terminal(open_demo(Workspace(OUT / "empty")))


def swiss_desk():
    desk = Desk.at_terminal(Workspace(OUT / "switzerland"))
    if not list_imports(desk):
        import_switzerland(desk)
    return desk


def whole_day(desk):
    start_s = timed_days(desk)[0] * DAY_S
    return levels_between(desk, list_sectors(desk), start_s, start_s + DAY_S - 1)
