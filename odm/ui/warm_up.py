"""Gets the demo ready while the first visitor's browser is still opening."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from odm.times import DAY_S
from odm.ui import gate
from odm.workflows.demo import has_own_data, open_demo
from odm.workflows.desk import Desk
from odm.workflows.periods import levels_between, timed_days
from odm.workflows.sectors import list_sectors


@asynccontextmanager
async def warm_up(_: object) -> AsyncIterator[None]:
    threading.Thread(target=_assess_demo, daemon=True).start()
    yield


def _assess_demo() -> None:
    with suppress(Exception):  # the first page meets the same fault, and explains it
        if not has_own_data(gate.home()):
            desk = Desk.at_terminal(open_demo(gate.home()))
            start_s = timed_days(desk)[0] * DAY_S
            levels_between(desk, list_sectors(desk), start_s, start_s + DAY_S - 1)
