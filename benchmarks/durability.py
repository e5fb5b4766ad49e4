"""20 people cast 10,000 votes on real servers, one of which is killed midway."""

import sys
import tempfile
import time
from pathlib import Path

from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from tests.centre import START_S, furnish
from tests.postgres import postgresql
from tests.voters import vote_through_a_crash


def run(title: str, processes: int, database_url: str | None = None) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder) / "workspace", database_url)
        caller = furnish(Caller.at_terminal(workspace), end_s=START_S + 16 * 3600)
        start = time.perf_counter()
        counts = vote_through_a_crash(caller, people=20, scenes=500, processes=processes)
    print(f"{title}, {time.perf_counter() - start:.0f} s: {counts}", flush=True)
    faults = counts["lost"] + counts["doubled"] + counts["missing from the backup"]
    return counts["sent again"] > 0 and not faults


if __name__ == "__main__":
    with postgresql() as server:
        sound = [
            run("SQLite, one process", 1),
            run("PostgreSQL, two processes", 2, server.new_database()),
        ]
    sys.exit(not all(sound))
