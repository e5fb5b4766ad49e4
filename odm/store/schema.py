"""The database's tables. A change here needs a migration in `migrations/versions`."""

import time
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Dialect,
    Double,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from odm.axis import Axis

FEED_PREFIX = "feed:"  # of a live feed's `Import.digest`, and of the setting with its state
# Begins the `Vote.rater` of whatever came from a file. No account's name can hold a tab.
IMPORTED = "imported\t"
# An open page may still hold the id of a row that has been removed.
_NEVER_REUSED = {"sqlite_autoincrement": True}


def now_s() -> int:
    return int(time.time())


class _Timed(TypeDecorator[Axis]):
    impl, cache_ok = Boolean, True

    def process_bind_param(self, value: Axis | None, dialect: Dialect) -> bool | None:
        return None if value is None else value.timed

    def process_result_value(self, value: bool | None, dialect: Dialect) -> Axis | None:
        return None if value is None else Axis.of(timed=value)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, dict[str, Any]: JSON, list[Any]: JSON}


class Numbered(Base):
    __abstract__ = True
    __table_args__: Any = _NEVER_REUSED
    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Dated(Numbered):
    __abstract__ = True
    created_s: Mapped[int] = mapped_column(BigInteger, default=now_s)


def _part_of(table: str, *, key: bool = False) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=key, index=True)


class Setting(Base):
    __tablename__ = "settings"
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)


class Account(Dated):
    __tablename__ = "accounts"
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    password_hash: Mapped[str]
    active: Mapped[bool] = mapped_column(default=True)


class SignIn(Base):
    __tablename__ = "sign_ins"
    token_hash: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = _part_of("accounts")
    expires_s: Mapped[int] = mapped_column(BigInteger)


class SignInFailure(Base):
    __tablename__ = "sign_in_failures"
    name_hash: Mapped[str] = mapped_column(primary_key=True)  # people type passwords as names
    count: Mapped[int]
    last_s: Mapped[int] = mapped_column(BigInteger)


class AuditEntry(Dated):
    __tablename__ = "audit"
    actor: Mapped[str]
    action: Mapped[str]


class SectorRow(Numbered):
    """Airspace, or a sequence of imported images."""

    __tablename__ = "sectors"
    name: Mapped[str] = mapped_column(unique=True)
    volumes: Mapped[str | None]  # None for images
    parts: Mapped[list[Any]] = mapped_column(default=list)  # the sectors that it combines
    axis: Mapped[Axis] = mapped_column("timed", _Timed, default=Axis.TIME)
    encoding: Mapped[str | None]  # None for airspace


class Import(Dated):
    __tablename__ = "imports"
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    summary: Mapped[dict[str, Any]]


class Segment(Numbered):
    """The reports of one import within one UTC day."""

    __tablename__ = "segments"
    import_id: Mapped[int] = _part_of("imports")
    day: Mapped[int] = mapped_column(index=True)  # since 1970
    first_s: Mapped[int] = mapped_column(BigInteger)
    last_s: Mapped[int] = mapped_column(BigInteger)
    rows: Mapped[int]
    file: Mapped[str]
    footprint: Mapped[bytes]  # little-endian int64 cells
    alive_s: Mapped[list[Any]]

    @property
    def cache_key(self) -> tuple[str, int, int]:
        """The file is named by its reports. A feed's empty files differ in their minutes."""
        return self.file, self.last_s, len(self.alive_s)


class PlanFile(Numbered):
    """The flight plans of one import that depart on one UTC day. They are no part of the record."""

    __tablename__ = "plan_files"
    import_id: Mapped[int] = _part_of("imports")
    first_s: Mapped[int] = mapped_column(BigInteger)
    last_s: Mapped[int] = mapped_column(BigInteger)
    file: Mapped[str]

    @property
    def cache_key(self) -> tuple[int, str]:
        return self.import_id, self.file


class Image(Base):
    __tablename__ = "images"
    import_id: Mapped[int] = _part_of("imports", key=True)
    sector_id: Mapped[int] = _part_of("sectors", key=True)
    tick: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    day: Mapped[int]  # 0 for merely numbered images
    file: Mapped[str]


class FrozenStates(Numbered):
    """Every aircraft in every frame of one scene's replay, or of several close in time."""

    __tablename__ = "frozen_states"
    content: Mapped[bytes]  # Arrow, in order of time


class FrozenScene(Numbered):
    """A scene as it was shown for rating. It refers to no sector or import, which may go."""

    __tablename__ = "scenes"
    __table_args__ = (UniqueConstraint("sector", "tick", "digest"), _NEVER_REUSED)
    sector: Mapped[str]
    tick: Mapped[int] = mapped_column(BigInteger)
    axis: Mapped[Axis] = mapped_column("timed", _Timed)
    digest: Mapped[str]
    encoding: Mapped[str | None]
    volumes: Mapped[str | None]
    states_id: Mapped[int | None] = mapped_column(ForeignKey("frozen_states.id"), index=True)
    states: Mapped[FrozenStates | None] = relationship(lazy="selectin")
    images: Mapped[list[Any]]  # the files of the preceding images and, last, its own


class Vote(Numbered):
    """One rater's opinion of one scene: the blind one, or the one in sight of a model's level."""

    __tablename__ = "votes"
    __table_args__ = (UniqueConstraint("scene_id", "rater", "source", "blind"), _NEVER_REUSED)
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"))
    rater: Mapped[str] = mapped_column(index=True)
    source: Mapped[str]
    level: Mapped[int | None]  # None once skipped or taken back
    skipped: Mapped[bool] = mapped_column(default=False)
    blind: Mapped[bool]
    drawn_at_random: Mapped[bool]
    comment: Mapped[str] = mapped_column(default="")
    campaign_id: Mapped[int | None] = mapped_column(  # the group's campaign that it was given in
        ForeignKey("campaigns.id", ondelete="SET NULL"), index=True
    )


class VoteChange(Dated):
    """Every state that a vote has had."""

    __tablename__ = "vote_changes"
    vote_id: Mapped[int] = _part_of("votes")
    import_id: Mapped[int | None] = _part_of("imports")  # None if it was made here
    level: Mapped[int | None]
    comment: Mapped[str]


class Ruling(Base):
    __tablename__ = "rulings"
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"), primary_key=True)
    pool: Mapped[str] = mapped_column(primary_key=True)
    level: Mapped[int]


class Pin(Base):
    """A scene that raters have been shown as the example of a level."""

    __tablename__ = "pins"
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"), primary_key=True)
    level: Mapped[int | None]  # None once it is unpinned


class Campaign(Dated):
    __tablename__ = "campaigns"
    name: Mapped[str]
    votes_per_scene: Mapped[int]
    members: Mapped[list[Any]]  # empty: everybody
    solo: Mapped[bool] = mapped_column(default=False)  # one rater's own draw from sector `name`
    open: Mapped[bool] = mapped_column(default=True)  # until it is closed
    paused: Mapped[bool] = mapped_column(default=False)


class Task(Numbered):
    __tablename__ = "tasks"
    __table_args__ = (UniqueConstraint("campaign_id", "scene_id"), _NEVER_REUSED)
    campaign_id: Mapped[int] = _part_of("campaigns")
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"), index=True)
    drawn_at_random: Mapped[bool]


class Lease(Base):
    """The scene on a rater's screen, which counts as a vote on its way."""

    __tablename__ = "leases"
    rater: Mapped[str] = mapped_column(primary_key=True)
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"), index=True)
    until_s: Mapped[int] = mapped_column(BigInteger)


class Dataset(Dated):
    __tablename__ = "datasets"
    name: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    method: Mapped[str]
    scenes_per_level: Mapped[list[Any]]
    basis: Mapped[dict[str, Any]] = mapped_column(default=dict)  # what there was to choose from


class Label(Base):
    __tablename__ = "labels"
    dataset_id: Mapped[int] = _part_of("datasets", key=True)
    scene_id: Mapped[int] = mapped_column(ForeignKey("scenes.id"), primary_key=True, index=True)
    level: Mapped[int]
    probabilities: Mapped[list[Any]]
    rule: Mapped[str]
    votes: Mapped[dict[str, Any]]  # pseudonym -> level
    evaluable: Mapped[bool]


class ModelRow(Dated):
    __tablename__ = "models"
    name: Mapped[str] = mapped_column(unique=True)
    file: Mapped[str]
    dataset: Mapped[str | None]
    comparison: Mapped[dict[str, Any]] = mapped_column(default=dict)
    encoding: Mapped[str | None]  # for when the checkpoint is too damaged to say. None: tracks
    promoted: Mapped[bool] = mapped_column(default=False)  # at any time


class CaseRow(Dated):
    """A marked stretch with its note. It names its sector, so that the note outlasts a removal."""

    __tablename__ = "cases"
    sector: Mapped[str]
    axis: Mapped[Axis] = mapped_column("timed", _Timed)
    first_tick: Mapped[int] = mapped_column(BigInteger)
    last_tick: Mapped[int] = mapped_column(BigInteger)
    title: Mapped[str]
    note: Mapped[str]
    author: Mapped[str]
    editor: Mapped[str | None]  # the last one
    edits: Mapped[int] = mapped_column(default=0)  # so that nobody overwrites what they never saw


class ConfigurationRow(Numbered):
    __tablename__ = "configurations"
    __table_args__ = (UniqueConstraint("centre", "name"), _NEVER_REUSED)
    centre: Mapped[str]
    name: Mapped[str]
    sectors: Mapped[list[Any]]


class OpeningRow(Numbered):
    """What was really open. A later row overrides, so removing an import uncovers what it hid."""

    __tablename__ = "openings"
    import_id: Mapped[int | None] = _part_of("imports")  # None if it was entered here
    centre: Mapped[str]
    start_s: Mapped[int] = mapped_column(BigInteger)
    end_s: Mapped[int] = mapped_column(BigInteger, index=True)  # not included
    configuration: Mapped[str]
    sectors: Mapped[list[Any]]  # as they were then. Empty where the period was cleared


class SavedSchemeRow(Dated):
    """A proposal. Nothing follows it, which is why it is not among the openings."""

    __tablename__ = "saved_schemes"
    __table_args__ = (UniqueConstraint("centre", "name"), _NEVER_REUSED)
    centre: Mapped[str]
    name: Mapped[str]
    author: Mapped[str]
    periods: Mapped[list[Any]]  # start_s and end_s within the day, configuration, sectors
    basis: Mapped[dict[str, Any]]  # the day, rules and positions that it was made for


class Job(Dated):
    __tablename__ = "jobs"
    key: Mapped[str] = mapped_column(index=True)
    title: Mapped[str]
    function: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    state: Mapped[str]
    message: Mapped[str] = mapped_column(default="")
    fraction: Mapped[float] = mapped_column(Double, default=0.0)
    points: Mapped[list[Any]] = mapped_column(default=list)
    heartbeat_s: Mapped[int] = mapped_column(BigInteger, default=now_s)
