"""Starting on a database: migrations, and refusals that leave it as it was."""

import os
import secrets
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from overact_server.errors import StartupError
from overact_server.settings import read_settings
from overact_server.store import opening
from overact_server.store.database import Database
from overact_server.store.opening import VERSION_TABLE, open_database
from overact_server.store.tables import metadata
from tests.support.commands import OVERACT, cli
from tests.support.databases import fresh_database
from tests.support.servers import free_port


def one_line(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def refusal(location):
    with pytest.raises(StartupError) as caught:
        open_database(str(location))
    assert "\n" not in str(caught.value)
    return str(caught.value)


def execute(location, *statements):
    with closing(Database(str(location))) as database, database.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def contents(location):
    with closing(Database(str(location))) as database, database.read() as connection:
        names = sa.inspect(connection).get_table_names()
        return {name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names}


def files(folder):
    """The shared-memory file is only an index, which any reader rebuilds."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.endswith("-shm")}


@pytest.mark.filterwarnings("ignore:.*expression-based index")  # test_filters.py fails without that one.
def test_the_migrations_build_what_the_models_declare(db):
    with closing(open_database(db)) as database, database.read() as connection:
        options = {"version_table": VERSION_TABLE, "compare_type": True}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        for table in metadata.tables.values():  # Alembic compares neither of these.
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]
            if database.is_sqlite:
                sql = connection.exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = ?", (table.name,)).scalar()
                assert ("AUTOINCREMENT" in sql) == table.dialect_options["sqlite"]["autoincrement"]


def test_replicas_that_start_together_all_open_one_schema(db):
    script = (
        "import sys; from overact_server.store.opening import open_database;"
        "print(flush=True); input(); open_database(sys.argv[1], 60).close()"
    )
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        replicas = [stack.enter_context(subprocess.Popen([sys.executable, "-c", script, db], **pipes)) for _ in "123"]
        for replica in replicas:
            replica.stdout.readline()
        for replica in replicas:
            replica.stdin.write(b"\n")
        assert [replica.wait() for replica in replicas] == [0, 0, 0]
    found = contents(db)
    assert set(found) == {*metadata.tables, VERSION_TABLE}
    assert len(found[VERSION_TABLE]) == 1


def test_a_migration_that_fails_leaves_no_table(db, monkeypatch):
    upgrade = opening.command.upgrade

    def fail_at_the_end(config, revision):
        upgrade(config, revision)
        config.attributes["connection"].exec_driver_sql("SELECT * FROM missing")

    monkeypatch.setattr(opening.command, "upgrade", fail_at_the_end)
    assert "missing" in refusal(db)
    assert contents(db) == {}


def test_a_newer_database_is_refused_untouched(db, tmp_path):
    open_database(db).close()
    execute(db, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    before = contents(db), files(tmp_path)
    assert "newer release (schema 9999)" in one_line(cli("serve", "--port", 0, "--db", db))
    assert (contents(db), files(tmp_path)) == before


def test_another_programs_database_is_refused_untouched(db, tmp_path):
    execute(db, "CREATE TABLE runs (miles INTEGER)", "INSERT INTO runs VALUES (3)")
    before = contents(db), files(tmp_path)
    assert "another program" in one_line(cli("serve", "--port", 0, "--db", db))
    assert (contents(db), files(tmp_path)) == before


def test_a_crashed_programs_log_is_not_folded_into_its_database(tmp_path):
    script = (
        "import os, sqlite3; db = sqlite3.connect('theirs.db');"
        "db.executescript('PRAGMA journal_mode=WAL; CREATE TABLE notes (a)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    before = files(tmp_path)
    assert before["theirs.db-wal"]
    assert "another program" in refusal(tmp_path / "theirs.db")
    assert files(tmp_path) == before


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk.\n" * 100)
    before = files(tmp_path)
    assert "not a database" in refusal(tmp_path / "notes.txt")
    assert files(tmp_path) == before


def test_a_read_only_file_is_refused_even_to_root(tmp_path):
    open_database(str(tmp_path / "a.db")).close()
    (tmp_path / "a.db").chmod(0o444)
    before = files(tmp_path)
    assert "read-only" in refusal(tmp_path / "a.db")
    assert files(tmp_path) == before


def test_an_unwritable_folder_is_named(tmp_path):
    folder = tmp_path / "closed"
    folder.mkdir(0o555)
    like_any_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*like_any_user, *OVERACT, "serve", "--port", "0", "--db", folder / "a.db"]
    line = one_line(subprocess.run(command, capture_output=True, text=True, timeout=120))
    assert f"no permission to write to {folder}" in line
    assert files(folder) == {}


def test_a_locked_database_is_named(tmp_path):
    open_database(str(tmp_path / "a.db")).close()
    with closing(sqlite3.connect(tmp_path / "a.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(StartupError, match="locked"):
            open_database(str(tmp_path / "a.db"), timeout=0.05)


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("{tmp}", "is a folder"),
        ("{tmp}/missing/a.db", "there is no folder"),
        ("sqlite://", "in-memory"),
        ("mysql://user:hunter2@127.0.0.1/name", "not supported"),
        ("postgresql://user:hunter2@127.0.0.1:port/name", "cannot be read"),
        ("postgresql://user:a@hunter2@127.0.0.1/name", "%40"),
    ],
)
def test_a_bad_location_is_explained_without_its_password(tmp_path, location, cause):
    message = refusal(location.format(tmp=tmp_path))
    assert cause in message
    assert "hunter2" not in message


def test_a_postgres_that_is_down_gets_one_line_without_the_password(tmp_path):
    line = one_line(cli("serve", "--port", 0, "--db", f"postgresql://user:hunter2@/name?host={tmp_path}"))
    assert "Cannot use the database" in line
    assert "hunter2" not in line


@pytest.mark.external
def test_a_read_only_postgres_is_refused(request, tmp_path):
    with fresh_database(tmp_path, request.config.getoption("postgres")) as url:
        open_database(url).close()
        execute(url, f"ALTER DATABASE {sa.make_url(url).database} SET default_transaction_read_only = on")
        assert "read-only" in refusal(url)


@pytest.mark.external
@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_postgres_that_cannot_hold_all_text_is_refused(request, encoding):
    postgres, name = request.config.getoption("postgres"), f"test_{secrets.token_hex(6)}"
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
        try:
            assert encoding in refusal(sa.make_url(postgres).set(database=name).render_as_string(False))
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_busy_port_is_named_and_nothing_is_created(tmp_path):
    with socket.create_server(("127.0.0.1", port := free_port())):
        result = cli("serve", "--port", port, cwd=tmp_path, env={"OVERACT_ADMIN_KEY_FILE": "key"})
    assert f"Port {port} is already in use" in one_line(result)
    assert files(tmp_path) == {}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("WORKERS", "0"),
        ("DB_TIMEOUT_SECONDS", "nan"),
        ("PUBLIC_URL", "lab.example"),
        ("PUBLIC_URL", "http://[oops"),
        ("PUBLIC_URL", "https://user:hunter2@lab.example"),
        ("ADMIN_KEY", "hunter2"),
        ("ADMIN_KEY", "hunter2-with-an-accént"),
        ("ADMIN_KEY", 'hunter2-with-a-"quote"'),
    ],
)
def test_a_bad_setting_is_named_and_not_echoed(monkeypatch, name, value):
    monkeypatch.setenv(f"OVERACT_{name}", value)
    with pytest.raises(StartupError, match=f"OVERACT_{name}") as caught:
        read_settings()
    assert value not in str(caught.value)
