"""Where a centre stands on the way from votes to a model in use, and the one step that is next."""

from dataclasses import dataclass
from enum import Enum, auto

from sqlalchemy import select

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.labels.consensus import DEFAULT_METHOD
from odm.learning.examples import FEWEST_SCENES
from odm.learning.settings import Settings
from odm.store.schema import Dataset, Job, ModelRow
from odm.words import plural
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, list_models, model_for, named_model
from odm.workflows.base.names import next_name
from odm.workflows.base.sectors import days_of, list_sectors
from odm.workflows.teach import datasets, training
from odm.workflows.voting.campaigns import OPEN, PAUSED, CampaignStatus, list_campaigns
from odm.workflows.voting.consensus import (
    VoteSummary,
    pools_with_votes,
    standing_votes,
    summarised,
)
from odm.workflows.voting.waiting import PEOPLE, people


class Step(Enum):
    IMPORT = auto()
    RATE = auto()  # by oneself
    START_CAMPAIGN = auto()
    RESUME_CAMPAIGN = auto()
    AWAIT_VOTES = auto()
    TRAIN = auto()
    AWAIT_TRAINING = auto()
    PROMOTE = auto()
    DONE = auto()


@dataclass(frozen=True)
class Standing:
    """For one kind of input, since a set and a model take only one."""

    kinds: list[str]  # all that have votes, as "tracks" or by their sequences' names
    kind: str | None
    step: Step
    pool: str
    sectors: list[str]
    votes: VoteSummary
    scenes: int
    left_out: list[str]  # campaigns, as the latest set left them out
    dataset: Dataset | None  # the latest
    current: bool  # whether it was built from the votes as they stand
    in_use: StoredModel
    candidate: StoredModel | None  # the latest model, unless it has been in use
    campaign: CampaignStatus | None  # that still waits for votes: an open one, or else a paused one
    job: Job | None

    @property
    def lacking(self) -> int:
        return max(FEWEST_SCENES - self.scenes, 0)

    @property
    def ready_set(self) -> Dataset | None:
        """The latest set, if training can take it as it is. It may hold only some of the scenes."""
        large = self.dataset and sum(self.dataset.scenes_per_level) >= FEWEST_SCENES
        return self.dataset if large and self.current else None


def standing(caller: Caller, kind: str | None = None) -> Standing:
    """By default, of the kind of input that got the latest vote."""
    job, campaigns = training.training_job(caller), list_campaigns(caller)
    pool = next(iter(pools_with_votes(caller)), PEOPLE)
    votes = standing_votes(caller.workspace, pool)
    keys = datasets.kinds_of(votes)
    kinds = {
        ", ".join(sorted(set(own["sector"]))) if own["encoding"].notna().any() else "tracks": key
        for key, own in votes[::-1].groupby(keys, sort=False)
    }
    kind = kind if kind in kinds else next(iter(kinds), None)
    votes = votes[keys == kinds[kind]] if kind else votes
    basis = datasets.basis_of(caller.workspace, votes, pool)
    sets = [
        each
        for each in datasets.list_datasets(caller)
        if all(each.basis.get(key) == basis[key] for key in ("pool", "kind"))
    ]
    dataset = sets[-1] if sets else None
    left_out = [c for c in campaigns if dataset and c.id in dataset.basis.get("left_out", [])]
    sectors = list_sectors(caller)
    encodings = votes["encoding"].dropna() if kind else [sector.encoding for sector in sectors]
    encoding = next(iter(encodings), ENCODING)
    votes = votes[~votes["campaign"].isin([campaign.id for campaign in left_out])]
    scenes = len(votes.drop_duplicates(["sector", "tick"]))
    current = bool(dataset and dataset.basis.get("digest") == basis["digest"])
    trained = select(ModelRow).where(ModelRow.dataset.in_([each.name for each in sets]))
    with caller.workspace.read() as db:
        latest = db.scalar(trained.order_by(ModelRow.id.desc()).limit(1))
    candidate = named_model(caller, latest.name) if latest and not latest.promoted else None
    candidate = candidate if candidate and candidate.reads(encoding) else None
    unfinished = [c for c in campaigns if c.waiting and c not in left_out]
    waiting = next((c for state in (OPEN, PAUSED) for c in unfinished if c.state == state), None)

    if job and job.state == jobs.RUNNING:
        step = Step.AWAIT_TRAINING
    elif candidate:
        step = Step.PROMOTE
    elif current and dataset and latest and latest.dataset == dataset.name and latest.promoted:
        step = Step.DONE
    elif scenes >= FEWEST_SCENES:
        step = Step.TRAIN
    elif waiting:
        step = Step.AWAIT_VOTES if waiting.state == OPEN else Step.RESUME_CAMPAIGN
    elif not days_of(caller, *sectors):
        step = Step.IMPORT
    else:
        step = Step.START_CAMPAIGN if len(people(caller)) > 1 else Step.RATE
    return Standing(
        kinds=list(kinds),
        kind=kind,
        step=step,
        pool=pool,
        sectors=sorted(set(votes["sector"])),
        votes=summarised(caller.workspace, votes, pool, "majority"),  # quick, and as disputed
        scenes=scenes,
        left_out=[campaign.name for campaign in left_out],
        dataset=dataset,
        current=current,
        in_use=model_for(caller, encoding),
        candidate=candidate,
        campaign=waiting,
        job=job,
    )


def teach(caller: Caller, kind: str | None = None) -> list[str]:
    """Build a set from today's votes, and start to train and score the default model on it.

    It keeps the latest set's rule, and leaves out the same campaigns. If no vote or ruling has
    changed, that set serves as it is. Returns what was left out.
    """
    now = standing(caller, kind)
    if now.step is Step.AWAIT_TRAINING:
        raise Refusal(training.BUSY)
    if now.lacking:
        raise Refusal(f"Training needs votes on {plural(now.lacking, 'more scene')}.")
    notes = []
    if now.ready_set:
        name = now.ready_set.name
    else:
        name = next_name("set", [each.name for each in datasets.list_datasets(caller)])
        notes = datasets.build_dataset(
            caller,
            name,
            pool=now.pool,
            method=now.dataset.method if now.dataset else DEFAULT_METHOD,
            sectors=now.sectors,
            leave_out=now.left_out,
        )
    model = next_name("model", [each.name for each in list_models(caller)])
    training.start_training(caller, name, model, Settings())
    return notes
