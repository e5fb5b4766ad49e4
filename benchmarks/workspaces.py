"""The demo and the Swiss day as workspaces, kept between runs, with the starter's levels."""

from benchmarks.data import OUT
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.demo import open_demo
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.samples import import_switzerland


def demo_caller():
    return Caller.at_terminal(open_demo(Workspace(OUT / "empty")))


def swiss_caller():
    caller = Caller.at_terminal(Workspace(OUT / "switzerland"))
    if not list_imports(caller):
        import_switzerland(caller)
    return caller


def whole_day(caller):
    start_s = timed_days(caller)[0] * DAY_S
    return levels_between(caller, list_sectors(caller), start_s, start_s + DAY_S - 1)
