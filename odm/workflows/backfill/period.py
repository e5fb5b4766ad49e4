"""Back-filling a period, in this process or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from odm.times import DAY_S, utc
from odm.words import plural
from odm.workflows.backfill.parts import Outcome, Part, fill, shared_out
from odm.workflows.base.caller import Caller


@dataclass(frozen=True)
class Progress:
    """In sector-days."""

    total: int
    outcomes: tuple[Outcome, ...] = ()

    @property
    def done(self) -> int:
        return sum(len(outcome.part.sectors) for outcome in self.outcomes)

    @property
    def faults(self) -> list[str]:
        return sorted({f"{_date(o.part.day)}: {o.fault}" for o in self.outcomes if o.fault})

    def __str__(self) -> str:
        assessed = sum(outcome.assessed for outcome in self.outcomes)
        failed = sum(len(outcome.part.sectors) for outcome in self.outcomes if outcome.fault)
        return (
            f"{plural(self.total, 'sector-day')}: {assessed:,} assessed, "
            f"{self.done - assessed - failed:,} done before{f', {failed:,} failed' * bool(failed)}."
        )


def _date(day: int) -> str:
    return f"{utc(day * DAY_S):%Y-%m-%d}" if day else "Numbered images"


def back_fill(
    caller: Caller,
    days: Sequence[Part],
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_wait: Callable[[str], None] = lambda _: None,
) -> Progress:
    """On a Dask `scheduler`, or else in `workers` processes: by default one for each core."""
    caller.supervisor()
    on_progress(progress := Progress(sum(len(day.sectors) for day in days)))
    for outcome in _outcomes(caller, days, workers, scheduler, on_wait):
        on_progress(progress := Progress(progress.total, (*progress.outcomes, outcome)))
    return progress


def _outcomes(
    caller: Caller,
    days: Sequence[Part],
    workers: int | None,
    scheduler: str | None,
    on_wait: Callable[[str], None],
) -> Iterator[Outcome]:
    if workers != 1:
        from odm.workflows.backfill import cluster  # Dask takes a while to load

        if scheduler is not None:
            on_wait(f"Connecting to the Dask scheduler {scheduler}.")
            with cluster.connect(scheduler) as client:
                if not (threads := sum(client.nthreads().values())):
                    on_wait("It has no worker. Waiting for one: start it with `dask worker`.")
                yield from cluster.fill_on(client, caller.workspace, shared_out(days, threads or 1))
            return
        parts = shared_out(days, workers := workers or cluster.cores_to_use())
        if (workers := min(workers, len(parts))) > 1:
            with cluster.local_cluster(caller.workspace, workers) as client:
                yield from cluster.fill_on(client, caller.workspace, parts)
            return
    yield from (fill(caller, part) for part in shared_out(days, 1))
