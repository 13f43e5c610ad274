"""A PostgreSQL of a test's own, which it may stop or fill. As in the compose file, it has only a socket. Needs root."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.url = f"postgresql://overact@/postgres?host={folder}"

    def run(self, program, *arguments, check=True):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
        command = [programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user="postgres", group="postgres", cwd="/", check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "start", "--log", self.folder / "log", "-o", f"-c listen_addresses= -k {self.folder}")

    def create(self, name):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")

    def crash(self, check=True):
        self.run("pg_ctl", "stop", "--mode", "immediate", check=check)


@contextmanager
def own_postgres(folder):
    shutil.chown(folder, "postgres")
    postgres = Postgres(folder)
    postgres.run("initdb", "--username=overact", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
    postgres.start()
    try:
        yield postgres
    finally:
        postgres.crash(check=False)


@contextmanager
def open_folder():
    """A folder that other users can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(prefix="overact-") as name:
        Path(name).chmod(0o755)
        yield Path(name)
