"""A throwaway PostgreSQL server on the loopback interface."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.dashboard import free_port
from tests.waiting import PATIENCE_S


def programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


@contextmanager
def postgresql():
    """Yields a function that returns the URL of a new, empty schema, which is quick to make."""
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port, password = free_port(), secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.check_call(
                command, user=owner, cwd=folder, stdout=subprocess.DEVNULL, timeout=PATIENCE_S
            )

        def new_database():
            name, server = (
                f"odm_{secrets.token_hex(4)}",
                f"postgresql://odm:{password}@127.0.0.1:{port}",
            )
            with psycopg.connect(
                f"{server}/postgres", autocommit=True, connect_timeout=PATIENCE_S
            ) as connection:
                connection.execute(f"CREATE SCHEMA {name}")
            return f"{server}/postgres?options=-csearch_path%3D{name}"

        run("initdb", "-Uodm", "-EUTF8", "-Ascram-sha-256", "--pwfile=password", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield new_database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
