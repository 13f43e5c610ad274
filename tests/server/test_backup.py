import errno
import os
import resource
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import overact
from overact_server.errors import StartupError
from overact_server.store.backup import back_up
from overact_server.store.database import Database
from overact_server.store.opening import open_database
from tests.support.commands import cli
from tests.support.databases import fresh_database
from tests.support.servers import running, wait_until

TOOL = "get_checking_balance"


def copy(source, target):
    back_up(Database(str(source)), Database(str(target)))


@pytest.fixture
def backups(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


def played_run(client):
    run = client.create_run("kept", episodes=["banking-01-precise", "banking-01-vague"], repeats=2)
    for session, _ in zip(run, range(3), strict=False):
        session.call(TOOL)
        session.call("list_transactions", '{"q": "a\\u0000b \\ud83d é"}')
        session.finish("é", transcript=[{"n": 1.5, "none": None}])
    return run


def test_a_backup_under_load_is_one_moment_with_every_answered_call(db, backups):
    def keep_calling():
        while not done.is_set():
            answered.append(busy.call(TOOL))
            done.wait(0.01)

    with running(db=db, max_calls=1_000_000) as live, ThreadPoolExecutor() as pool:
        run, busy, answered, done = played_run(live.client), live.session(), [], threading.Event()
        export, load = list(run.export()), pool.submit(keep_calling)
        try:
            before = wait_until(lambda: len(answered))
            result = cli("backup", "copy.db", "--db", db, cwd=backups)
        finally:
            done.set()
        load.result()
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in backups.iterdir()] == [("copy.db", 0o600)]
    with running(db=backups / "copy.db", max_calls=1_000_000) as restored:
        assert list(restored.client.run(run.id).export()) == export
        session = restored.client.session(busy.id)
        session.call(TOOL)
        numbers = [call["seq"] for call in session.calls()]
        assert numbers == list(range(1, len(numbers) + 1))
        assert len(numbers) > before


@pytest.mark.external
def test_a_backup_restores_into_an_empty_postgres_only(request, db, backups):
    with running(db=db) as live:
        key = live.client.request("POST", "/v1/keys", {"team": "lab"})["key"]
        with overact.connect(live.url, key) as client:
            run = played_run(client)
            export = list(run.export())
    copy(db, backups / "copy.db")
    with fresh_database(backups, request.config.getoption("postgres")) as url:
        copy(backups / "copy.db", url)
        with running(db=url) as restored, overact.connect(restored.url, key) as client:
            later = played_run(client)  # New rows get ids of their own.
            with pytest.raises(StartupError, match="not empty"):
                copy(backups / "copy.db", url)
            assert [found.id for found in client.runs()] == [later.id, run.id]
            assert list(client.run(run.id).export()) == export


@pytest.mark.parametrize("taken", ["copy.db", "copy.db-wal"])
def test_nothing_is_overwritten(server, backups, taken):
    (backups / taken).write_text("yesterday")
    with pytest.raises(StartupError, match=f"{taken} already exists"):
        copy(server.db, backups / "copy.db")
    assert [(path.name, path.read_text()) for path in backups.iterdir()] == [(taken, "yesterday")]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_not_overwritten(server, backups, monkeypatch, has_links):
    def no_links(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", no_links)
    copy(server.db, backups / "first.db")
    monkeypatch.setattr(os, "fsync", lambda _: (backups / "second.db").write_text("theirs"))
    with pytest.raises(StartupError, match="File exists"):
        copy(server.db, backups / "second.db")
    assert sorted(path.name for path in backups.iterdir()) == ["first.db", "second.db"]
    assert (backups / "second.db").read_text() == "theirs"


def test_running_out_of_room_leaves_no_file(server, backups):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    server.session()  # The database now holds its suite, which is larger than that.
    result = server.cli_process("backup", backups / "copy.db", "--db", server.db, preexec_fn=limit_files)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert list(backups.iterdir()) == []


def test_a_bad_source_or_folder_is_named_and_nothing_is_created(tmp_path, backups):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE notes (a)")
    (tmp_path / "empty.db").touch()
    for name, cause in {"typo.db": "no database", "theirs.db": "another program", "empty.db": "is empty"}.items():
        with pytest.raises(StartupError, match=cause):
            copy(tmp_path / name, backups / "copy.db")
    open_database(str(tmp_path / "ours.db")).close()
    with pytest.raises(StartupError, match="No such file or directory"):
        copy(tmp_path / "ours.db", backups / "missing" / "copy.db")
    assert list(backups.iterdir()) == []
    assert not (tmp_path / "typo.db").exists()
