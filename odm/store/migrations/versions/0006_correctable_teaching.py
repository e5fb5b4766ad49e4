"""Campaigns can pause, votes know their campaign, sets their basis, and scenes can be pinned."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

IMPORTED = "imported\t"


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
    names = db.scalar(sa.select(settings.c.value).filter_by(key="promotions")) or []
    db.execute(models.update().where(models.c.name.in_(names)).values(promoted=True))
