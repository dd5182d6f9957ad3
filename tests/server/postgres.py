"""A throwaway PostgreSQL, run from the system's binaries."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_binaries():
    """The folder that holds initdb. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    """Listens on a socket in its own folder only."""

    def __init__(self, binaries, durable=False):
        self.binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="konkyo-pg-"))
        self.options = f"-k {self.folder} -h '' -c fsync={'on' if durable else 'off'}"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        self.databases = 0

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self.run("initdb", "-U", "konkyo", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)

    def run(self, program, *arguments):
        command = [self.binaries / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def control(self, action):
        """Start, stop or restart. A stop is a crash: nothing is flushed."""
        self.run("pg_ctl", action, "-m", "immediate", "-l", "log", "-o", self.options)

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make than a database."""
        self.databases += 1
        url = f"postgresql://konkyo@/postgres?host={self.folder}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA test{self.databases}")
        return f"{url}&options=-csearch_path%3Dtest{self.databases}"
