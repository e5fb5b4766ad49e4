"""Storing many imported votes at once.

They first go into a temporary table, which needs no lock. Two statements then move them all, so an
import is whole or absent, and other writers wait for as short a time as the database allows.
"""

import pandas as pd
from sqlalchemy import Column, Connection, Integer, MetaData, Table, insert, literal, select, true
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateTable, DropTable

from odm.store.schema import IMPORTED, Vote, VoteChange

_IDENTITY = ["scene_id", "rater", "source", "blind"]
_COLUMNS = [*_IDENTITY, "level", "comment", "drawn_at_random"]
_ROWS_AT_ONCE = 20_000
_STAGED = Table(
    "staged_votes",
    MetaData(),
    Column("place", Integer, primary_key=True, autoincrement=False),
    *(Column(name, Vote.__table__.c[name].type) for name in _COLUMNS),
    prefixes=["TEMPORARY"],
)


def stage_votes(connection: Connection, votes: pd.DataFrame) -> None:
    """An import's rater is never a person here, whatever the name: anybody can write one."""
    votes = votes.assign(rater=IMPORTED + votes["rater"], place=range(len(votes)))
    names, mark = _STAGED.c.keys(), "?" if connection.engine.name == "sqlite" else "%s"
    # SQLAlchemy would take several times as long over each row as the database does.
    statement = f"INSERT INTO {_STAGED.name} VALUES ({', '.join([mark] * len(names))})"
    connection.execute(DropTable(_STAGED, if_exists=True))  # that of an import that failed
    connection.execute(CreateTable(_STAGED))
    for start in range(0, len(votes), _ROWS_AT_ONCE):
        some = votes.iloc[start : start + _ROWS_AT_ONCE]
        rows = zip(*(some[name].to_numpy().tolist() for name in names), strict=True)
        connection.exec_driver_sql(statement, list(rows))


def cast_staged(db: Session, import_id: int) -> None:
    """Each is noted even if it changes nothing, so that it outlasts another import's removal."""
    connection, staged = db.connection(), _STAGED.c
    # Without a WHERE, SQLite would take the ON CONFLICT for part of a join.
    listed = select(*(staged[name] for name in _COLUMNS)).where(true()).order_by(staged.place)
    dialect = sqlite if connection.engine.name == "sqlite" else postgresql
    new = dialect.insert(Vote).from_select(_COLUMNS, listed)
    changed = {name: new.excluded[name] for name in ("level", "comment", "skipped")}
    connection.execute(new.on_conflict_do_update(index_elements=_IDENTITY, set_=changed))
    changes = select(Vote.id, literal(import_id), staged.level, staged.comment).where(
        *(Vote.__table__.c[name] == staged[name] for name in _IDENTITY)
    )
    columns = ["vote_id", "import_id", "level", "comment"]
    connection.execute(insert(VoteChange).from_select(columns, changes.order_by(staged.place)))
    connection.execute(DropTable(_STAGED))
