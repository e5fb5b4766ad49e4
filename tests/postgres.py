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


class PostgreSQL:
    def __init__(self, folder):
        self.folder, self.port, self.password = folder, free_port(), secrets.token_hex()
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        Path(folder, "password").write_text(self.password)
        if self.owner:
            shutil.chown(folder, self.owner)
        access = ["-U", "odm", "-A", "scram-sha-256", "--pwfile=password"]
        self._run("initdb", *access, "-E", "UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"  # no power is cut
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "-m", mode, "stop")

    def url(self, database="postgres", user="odm"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True, connect_timeout=PATIENCE_S) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    def new_database(self):
        """The URL of a new, empty schema, which is quick to make."""
        name = f"odm_{secrets.token_hex(4)}"
        self.execute(f"CREATE SCHEMA {name}")
        return f"{self.url()}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", f"{self.folder}/data", *arguments]
        subprocess.check_call(
            command, user=self.owner, cwd=self.folder, stdout=subprocess.DEVNULL, timeout=PATIENCE_S
        )


@contextmanager
def postgresql():
    with tempfile.TemporaryDirectory() as folder:
        (server := PostgreSQL(folder)).start()
        try:
            yield server
        finally:
            server.stop("immediate")
