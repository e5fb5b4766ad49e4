"""Long work, in a process of its own that outlives a refresh and reports through the database.

A job is a function `(caller, report, **arguments) -> message` of this package. It makes its result
visible in one last step, so one that is cancelled or killed leaves nothing half done.
"""

import importlib
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import select, update
from sqlalchemy.exc import DBAPIError

from odm.store.faults import explain
from odm.store.schema import Job, now_s
from odm.store.workspace import Workspace
from odm.threads import give_way
from odm.workflows.base.caller import Caller

RUNNING, DONE, FAILED, CANCELLED = "running", "done", "failed", "cancelled"
SILENT_S = 90  # without a heartbeat, after which a job counts as dead
_DIED = "The work was interrupted and left nothing behind. Start it again."


class Report(Protocol):
    def __call__(self, fraction: float, message: str, point: dict[str, Any] | None = None) -> None:
        """Say how far the work is, and add a point to its live curves."""


def start(
    caller: Caller, key: str, title: str, function: Callable[..., str], **arguments: Any
) -> bool:
    """Run `function`, unless a job with this key is running. The caller has checked the rights."""
    workspace = caller.workspace
    latest(caller, key)  # buries a dead one
    with workspace.write() as db:
        if db.scalar(select(Job.id).filter_by(key=key, state=RUNNING)):
            return False
        target = f"{function.__module__}:{function.__name__}"
        job = Job(key=key, title=title, function=target, arguments=arguments, state=RUNNING)
        db.add(job)
        db.flush()
    paths = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {
        "ODM_DATABASE_URL": workspace.database_url or "",
        "PYTHONPATH": os.pathsep.join(paths),
    }
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(workspace.root), str(job.id)],
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )

    def watch() -> None:
        if process.wait():
            _change(workspace, job.id, state=FAILED, message=_DIED)

    threading.Thread(target=watch, daemon=True).start()
    return True


def latest(caller: Caller, key: str) -> Job | None:
    caller.user()
    with caller.workspace.read() as db:
        job = db.scalar(select(Job).filter_by(key=key).order_by(Job.id.desc()).limit(1))
    if job and job.state == RUNNING and job.heartbeat_s < now_s() - SILENT_S:
        _change(caller.workspace, job.id, state=FAILED, message=_DIED)
        return latest(caller, key)
    return job


def cancel(caller: Caller, job_id: int) -> None:
    caller.supervisor()
    _change(caller.workspace, job_id, state=CANCELLED, message="Cancelled.")


def _change(workspace: Workspace, job_id: int, **values: Any) -> bool:
    """Update a job if it is still running, and say whether it was."""
    with workspace.write() as db:
        running = update(Job).filter_by(id=job_id, state=RUNNING)
        return bool(db.connection().execute(running.values(heartbeat_s=now_s(), **values)).rowcount)


def _work(workspace: Workspace, job_id: int) -> None:
    with workspace.read() as db:
        job = db.get_one(Job, job_id)
    points: list[dict[str, Any]] = []

    def tell(**values: Any) -> None:
        if not _change(workspace, job_id, **values):
            os._exit(0)

    def beat() -> None:
        while True:
            time.sleep(1)
            with suppress(DBAPIError):
                tell()

    def report(fraction: float, message: str, point: dict[str, Any] | None = None) -> None:
        points.extend([point] if point else [])
        tell(fraction=fraction, message=message, points=points)

    threading.Thread(target=beat, daemon=True).start()
    try:
        module, name = job.function.split(":")
        function = getattr(importlib.import_module(module), name)
        message = function(Caller.at_terminal(workspace), report, **job.arguments)
        tell(state=DONE, fraction=1.0, message=message)
    except Exception as error:
        if (cause := explain(error)) is None:
            traceback.print_exc()
        tell(state=FAILED, message=cause or "The work failed. The server's log has the details.")


if __name__ == "__main__":
    give_way()
    _work(Workspace.from_environment(Path(sys.argv[1])), int(sys.argv[2]))
