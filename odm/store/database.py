"""Connections to SQLite or PostgreSQL, and the schema's version."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError

from odm.errors import Refusal
from odm.store.faults import USE_UTF8

REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007")  # oldest first
MIGRATIONS = Path(__file__).parent / "migrations"
_WRITE_LOCK = 0x6F646D
_ALEMBIC = threading.Lock()  # it keeps the migration under way in globals, whatever the database

# SQLite would take a NumPy number for bytes, and a query would find nothing without a word.
for _code in np.typecodes["AllInteger"] + "?f":
    sqlite3.register_adapter(np.dtype(_code).type, np.generic.item)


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
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def _postgresql(url: URL) -> Engine:
    engine = create_engine(
        url, pool_pre_ping=True, max_overflow=25, hide_parameters=True, client_encoding="utf8"
    )

    @event.listens_for(engine, "connect")
    def require_text(connection: Any, _: Any) -> None:
        if connection.info.parameter_status("server_encoding") == "SQL_ASCII":
            connection.close()
            raise Refusal(
                f"The database's encoding is SQL_ASCII, which takes text for mere bytes. {USE_UTF8}"
            )

    return engine


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # `transaction` says how each one begins
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


@contextmanager
def transaction(
    engine: Engine,
    *,
    write: bool,
    durable: bool = True,
    queue: BaseFileLock | None = None,
    prepare: Callable[[Connection], None] | None = None,
) -> Iterator[Connection]:
    """A consistent snapshot. Writers take turns, so what one has checked holds until it commits.

    `prepare` may fill temporary tables before this writer's turn begins. SQLite keeps no queue,
    so one that writes again and again would shut out the others: whoever waits holds `queue`.
    """
    with engine.begin() as connection:
        run = connection.exec_driver_sql
        if engine.name == "sqlite":
            if write:  # an acknowledged vote is on the disk
                run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            if prepare:
                run("BEGIN")
                prepare(connection)
                run("COMMIT")
            with ExitStack() as waiting:
                with suppress(OSError):  # then SQLite says what is wrong, if anything is
                    if queue:
                        waiting.enter_context(queue.acquire(timeout=10, poll_interval=0.001))
                run("BEGIN IMMEDIATE" if write else "BEGIN")
        elif write:
            if prepare:
                prepare(connection)
            run(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
        else:
            run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def revision_of(engine: Engine) -> str | None:
    """None for a new database. A schema from a newer release is refused."""
    with transaction(engine, write=False) as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision not in REVISIONS:
        raise Refusal(
            "This workspace was written by a newer release of ODM. Nothing was changed. "
            "Upgrade ODM to open it."
        )
    return revision


def migrate(engine: Engine, revision: str = "head") -> None:
    """In one transaction, so that a failure changes nothing."""
    from alembic import command
    from alembic.config import Config

    changing = _rebuilding(engine) if engine.name == "sqlite" else transaction(engine, write=True)
    with _ALEMBIC, changing as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, revision)


@contextmanager
def _rebuilding(engine: Engine) -> Iterator[Connection]:
    """SQLite changes a table by copying it and dropping the original.

    With foreign keys on, that would delete every row that refers to the table. So they are
    checked at the end instead. The drop also forgets which ids have been used.
    """
    with engine.begin() as connection:
        connection.detach()  # from the pool: no other work may get it without foreign keys
        run = connection.exec_driver_sql
        run("PRAGMA synchronous = FULL")
        run("PRAGMA journal_mode = WAL")  # readers never hold up a vote
        run("PRAGMA foreign_keys = OFF")  # which does nothing within a transaction
        run("BEGIN IMMEDIATE")
        numbered = run("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").first()
        last_ids = run("SELECT seq, name FROM sqlite_sequence").all() if numbered else []
        yield connection
        for last_id in last_ids:
            run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", tuple(last_id))
        if faults := structure_faults(connection):
            raise Refusal(
                f"The database cannot be upgraded. Nothing was changed. {' '.join(faults)}"
            )


def structure_faults(connection: Connection) -> list[str]:
    """By SQLite's own checks. PostgreSQL has none built in, and never lets foreign keys rest."""
    if connection.engine.name != "sqlite":
        return []
    run = connection.exec_driver_sql
    if (found := run("PRAGMA integrity_check(1)").scalar_one()) != "ok":
        return [f"The database is damaged: {found.splitlines()[-1]}."]
    pairs = sorted({(row.table, row.parent) for row in run("PRAGMA foreign_key_check")})
    return [f"Rows of the table {child} refer to missing {parent}." for child, parent in pairs]
