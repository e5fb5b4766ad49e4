"""Connections to SQLite or PostgreSQL, and the schema's version."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError

from odm.errors import Refusal

REVISIONS = ("0001",)  # oldest first
MIGRATIONS = Path(__file__).parent / "migrations"
_WRITE_LOCK = 0x6F646D
_ALEMBIC = threading.Lock()  # it keeps the migration under way in globals, whatever the database


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def postgresql_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refusal("ODM_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    return url.set(drivername="postgresql+psycopg")


def connect(url: URL) -> Engine:
    if url.get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True, max_overflow=25, hide_parameters=True)
    engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # `transaction` says how each one begins
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # an acknowledged vote is on the disk

    return engine


@contextmanager
def transaction(engine: Engine, *, write: bool) -> Iterator[Connection]:
    """A consistent snapshot. Writers take turns, so what one has checked holds until it commits."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        elif write:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def is_current(engine: Engine) -> bool:
    """Whether the schema is this release's. One from a newer release is refused."""
    with transaction(engine, write=False) as connection:
        if not inspect(connection).has_table("alembic_version"):
            return False
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision not in REVISIONS:
        raise Refusal(
            "This workspace was written by a newer release of ODM. Nothing was changed. "
            "Upgrade ODM to open it."
        )
    return bool(revision == REVISIONS[-1])


def migrate(engine: Engine) -> None:
    from alembic import command
    from alembic.config import Config

    if engine.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # readers never hold up a vote
    with _ALEMBIC, transaction(engine, write=True) as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
