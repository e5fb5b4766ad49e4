"""Keeping the recent days assessed by the models in use, in a job that nobody has to start."""

from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from odm.errors import Refusal
from odm.store.schema import Job
from odm.workflows.backfill.parts import days_to_fill
from odm.workflows.backfill.period import Progress, back_fill
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import promotions
from odm.workflows.base.sectors import list_sectors

JOB = "backfill"
RECENT_DAYS = 14  # the latest on which a sector has data


def follow_promotions(caller: Caller) -> None:
    """Back-fill the recent days, once for each change of the models in use, whoever made it."""
    job = backfill_job(caller)
    promoted = sorted(history[-1].digest for history in promotions(caller).values() if history[1:])
    if promoted != (job.arguments["promoted"] if job else []):
        server = Caller.at_terminal(caller.workspace)  # a controller's visit will do
        with suppress(DBAPIError, OSError):  # pages work on a full or read-only disk too
            if job:
                jobs.cancel(server, job.id)
            jobs.start(server, JOB, "Assessing the recent days again", _job, promoted=promoted)


def backfill_job(caller: Caller) -> Job | None:
    return jobs.latest(caller, JOB)


def _job(caller: Caller, report: jobs.Report, promoted: list[str]) -> str:
    def on_progress(progress: Progress) -> None:
        report(progress.done / max(progress.total, 1), "")

    active = {encoding: history[-1] for encoding, history in promotions(caller).items()}
    uses = [(sector, active[sector.encoding]) for sector in list_sectors(caller)]
    uses = [(sector, model) for sector, model in uses if model.reads(sector.encoding)]
    days = days_to_fill(caller, uses, latest=RECENT_DAYS)
    # On one core. The others are for the pages and the live feed.
    progress = back_fill(caller, days, 1, on_progress=on_progress)
    if progress.faults:
        raise Refusal(progress.faults[-1])
    return str(progress)
