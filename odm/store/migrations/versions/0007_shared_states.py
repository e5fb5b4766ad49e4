"""Frozen scenes share their aircraft's states, and what refers to a scene can be looked up."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "frozen_states",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_frozen_states"),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO frozen_states SELECT id, states FROM scenes WHERE states IS NOT NULL")
    if op.get_bind().engine.name == "postgresql":
        op.execute("SELECT setval('frozen_states_id_seq', max(id)) FROM frozen_states")
    with op.batch_alter_table("scenes", table_kwargs={"sqlite_autoincrement": True}) as scenes:
        scenes.drop_column("states")
        scenes.add_column(sa.Column("states_id", sa.Integer(), nullable=True))
        scenes.create_foreign_key("fk_scenes_states_id", "frozen_states", ["states_id"], ["id"])
        scenes.create_index("ix_scenes_states_id", ["states_id"])
    op.execute("UPDATE scenes SET states_id = id WHERE id IN (SELECT id FROM frozen_states)")
    for table in ("tasks", "labels"):
        op.create_index(f"ix_{table}_scene_id", table, ["scene_id"])
