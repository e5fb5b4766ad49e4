"""Gets the demo ready while the first visitor's browser is still opening."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from odm.times import DAY_S
from odm.ui.shell import gate
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.demo import has_own_data, open_demo


@asynccontextmanager
async def warm_up(_: object) -> AsyncIterator[None]:
    threading.Thread(target=_assess_demo, name="warm-up", daemon=True).start()
    yield


def _assess_demo() -> None:
    with suppress(Exception):  # the first page meets the same fault, and explains it
        if not has_own_data(gate.home()):
            caller = Caller.at_terminal(open_demo(gate.home()))
            start_s = timed_days(caller)[0] * DAY_S
            sectors, end_s = list_sectors(caller), start_s + DAY_S - 1
            levels_between(caller, sectors, start_s, end_s)
            # The first outlook leans on the plans of the sectors that are open at the peak.
            drawn = [sector for sector in sectors if not sector.parts]
            levels_between(caller, drawn, start_s, end_s, planned=True)
