"""Doing the parts on a Dask cluster: this machine's cores, or one that shares the workspace."""

import logging
import signal
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing import resource_tracker
from pathlib import Path

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed
from distributed.comm.core import CommClosedError
from distributed.system import MEMORY_LIMIT
from distributed.utils import silence_logging_cmgr

from odm.errors import Refusal
from odm.store.workspace import Workspace
from odm.threads import collect_garbage_seldom
from odm.workflows.assess.assessment import VERSION
from odm.workflows.backfill.parts import Outcome, Part, fill
from odm.workflows.base.caller import Caller

WORKER_BYTES = 1_500_000_000  # leaves room above what a centre's day takes

_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Dask's watching of itself takes its time from the cores that do the work.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.worker-saturation": 1.0,  # no part waits behind a busy worker
    # Dask's own value hands each large array back to the system, only to ask for it again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


def cores_to_use() -> int:
    """All that this process may use, as far as the memory goes."""
    return max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES))


@contextmanager
def local_cluster(workspace: Workspace, workers: int) -> Iterator[Client]:
    """Its workers end with this process, and one that dies is replaced.

    Whoever can talk to a Dask cluster can run code on it. So this one listens on the loopback
    address only, and demands a certificate that is made for this run.
    """
    with dask.config.set(_LOCAL_SETTINGS), ExitStack() as running:
        with _ctrl_c_held_back():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,
                dashboard_address="127.0.0.1:0",  # it opens this port even with nothing to serve
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,  # a worker has nothing to spill, so it would pause for ever
                silence_logs=logging.CRITICAL,
                preload=[__name__],
                env={"ODM_DATABASE_URL": workspace.database_url or ""},
            )
            running.enter_context(cluster)
            client = running.enter_context(Client(cluster, set_as_default=False))
        yield client


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """The processes started meanwhile never get it, not even while they load their libraries."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    resource_tracker.ensure_running()  # its start lets the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def dask_setup(_: object) -> None:
    """Dask calls this in each local worker. Ctrl-C is the command's, which then ends them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_seldom()


@contextmanager
def connect(address: str) -> Iterator[Client]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise Refusal(f"The Dask scheduler {address} cannot be reached: {error}") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # a lost scheduler gets one plain line
        yield client


@dataclass(frozen=True)
class Place:
    """How a worker finds the workspace. The database's password is its own, and never travels."""

    root: Path
    identity: str
    only_host: str | None  # SQLite's journal does not work over a network file system
    version: int

    @classmethod
    def of(cls, workspace: Workspace) -> "Place":
        host = None if workspace.database_url else socket.gethostname()
        return cls(workspace.root, workspace.setting("identity"), host, VERSION)

    def open(self) -> Workspace:
        worker, marker = f"A worker on {socket.gethostname()}", self.root / "workspace.id"
        if self.version != VERSION:
            raise Refusal(f"{worker} has another release of ODM. Install the same on all.")
        if self.only_host not in (None, socket.gethostname()):
            raise Refusal(
                f"{worker} cannot use the SQLite database on {self.only_host}. "
                "A cluster of several machines needs a workspace in PostgreSQL."
            )
        if not marker.is_file() or marker.read_text() != self.identity:
            raise Refusal(f"{worker} does not see this workspace at {self.root}. Mount it there.")
        return Workspace(self.root) if self.only_host else Workspace.from_environment(self.root)


def fill_on(client: Client, workspace: Workspace, parts: Sequence[Part]) -> Iterator[Outcome]:
    """As the parts end. Dask gives the part of a worker that dies to another."""
    place = Place.of(workspace)
    waiting = {
        client.submit(_fill, place, part, priority=-number, pure=False): part
        for number, part in enumerate(parts)
    }
    try:
        for future in as_completed(waiting, loop=client.loop):
            part = waiting.pop(future)
            try:
                yield future.result()
            except KilledWorker:
                yield Outcome(part, fault="Every worker that took it on died. Is memory short?")
            finally:
                future.release()  # or else a worker's death would have it done again
    except (CancelledError, CommClosedError):
        raise Refusal("The Dask scheduler was lost. Run it again to resume.") from None
    except (ImportError, RuntimeError) as error:
        if not isinstance(error, ImportError) and "deserialization" not in str(error):
            raise
        raise Refusal("The Dask scheduler and its workers need this release of ODM.") from None
    finally:
        for future in waiting:
            future.release()


def _fill(place: Place, part: Part) -> Outcome:
    workspace = place.open()
    try:
        return fill(Caller.at_terminal(workspace), part)
    finally:
        workspace.engine.dispose()
