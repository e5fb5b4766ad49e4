"""Campaigns can pause, votes know their campaign, sets their basis, and scenes can be pinned."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

IMPORTED = "imported\t"
ORIGINS = {"odm-cells-1": "drawn by ODM", "foreign": "from elsewhere"}


def upgrade() -> None:
    for table, flag in (("campaigns", "paused"), ("models", "promoted")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column("datasets", sa.Column("basis", sa.JSON(), nullable=False, server_default="{}"))
    op.create_table(
        "pins",
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("level", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name="fk_pins_scene_id"),
        sa.PrimaryKeyConstraint("scene_id", name="pk_pins"),
    )
    with op.batch_alter_table("votes", table_kwargs={"sqlite_autoincrement": True}) as votes:
        votes.add_column(sa.Column("campaign_id", sa.Integer(), nullable=True))
        votes.create_foreign_key(
            "fk_votes_campaign_id", "campaigns", ["campaign_id"], ["id"], ondelete="SET NULL"
        )
        votes.create_index("ix_votes_campaign_id", ["campaign_id"])
    metadata = sa.MetaData()
    metadata.reflect(db := op.get_bind())
    _assign_votes(db, dict(metadata.tables))
    _mark_promoted(db, dict(metadata.tables))
    _classify_sets(db, dict(metadata.tables))
    _reword_imports(db, metadata.tables["imports"])


def _assign_votes(db: sa.Connection, tables: dict[str, sa.Table]) -> None:
    """A blind vote goes to the newest campaign that was asking its rater about its scene."""
    votes, changes, tasks = tables["votes"], tables["vote_changes"], tables["tasks"]
    campaigns = tables["campaigns"]
    cast_s = sa.select(sa.func.min(changes.c.created_s)).where(changes.c.vote_id == votes.c.id)
    groups = sa.select(campaigns).filter_by(solo=False).order_by(campaigns.c.id)
    for campaign in db.execute(groups).all():
        given = votes.update().where(
            votes.c.scene_id.in_(sa.select(tasks.c.scene_id).filter_by(campaign_id=campaign.id)),
            votes.c.blind,
            votes.c.rater.in_(campaign.members)
            if campaign.members
            else ~votes.c.rater.startswith(IMPORTED),
            cast_s.scalar_subquery() >= campaign.created_s,
        )
        db.execute(given.values(campaign_id=campaign.id))


def _mark_promoted(db: sa.Connection, tables: dict[str, sa.Table]) -> None:
    settings, models = tables["settings"], tables["models"]
    try:
        names = db.scalar(sa.select(settings.c.value).filter_by(key="promotions")) or []
    except ValueError:  # a damaged row, which `odm check` names once the workspace opens
        return
    db.execute(models.update().where(models.c.name.in_(names)).values(promoted=True))


def _classify_sets(db: sa.Connection, tables: dict[str, sa.Table]) -> None:
    """By the pool of its votes and its kind of input, which all of a set's scenes share."""
    sets, labels, scenes = tables["datasets"], tables["labels"], tables["scenes"]
    kinds = sa.select(sets.c.id, sets.c.source, scenes.c.encoding, scenes.c.timed).distinct()
    for number, source, encoding, timed in db.execute(
        kinds.select_from(labels.join(sets).join(scenes))
    ).all():
        basis = {
            "pool": "people" if source == "file" else source,
            "kind": f"{encoding or 'tracks'} {'time' if timed else 'index'}",
        }
        db.execute(sets.update().filter_by(id=number).values(basis=basis))


def _reword_imports(db: sa.Connection, imports: sa.Table) -> None:
    """As they are worded now. A file without a fingerprint is also known again by these words."""
    for number, summary in db.execute(sa.select(imports.c.id, imports.c.summary)).all():
        content = re.sub(r"(?<![\d,])(1 (?:image|vote|rater|scene))s\b", r"\1", summary["content"])
        content = re.sub(
            r"in the encoding '(.*)'",
            lambda old: ORIGINS.get(old[1], f"of the kind '{old[1]}'"),
            content,
        )
        reworded = summary | {"content": content}
        db.execute(imports.update().filter_by(id=number).values(summary=reworded))
