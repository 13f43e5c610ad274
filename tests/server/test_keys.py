"""Making, keeping and revoking keys. test_access.py shows what each kind of key can reach."""

import json
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

import overact
from overact_server import serving
from overact_server.admin_key import with_admin_key
from overact_server.errors import ApiError, StartupError
from overact_server.sandbox import Sandbox
from overact_server.settings import Settings
from overact_server.store.database import Database
from overact_server.store.keys import identify
from overact_server.store.tables import api_keys
from tests.support.commands import cli
from tests.support.servers import running

ADMIN = "an-admin-key-for-the-tests"


def status(live, key, path="/v1/runs"):
    return live.http.get(path, headers={"Authorization": f"Bearer {key}"}).status_code


def new_key(live, team, **options):
    return live.client.request("POST", "/v1/keys", {"team": team, **options})


def test_the_first_key_closes_a_running_server_and_revoking_it_does_not_open_it(db):
    with running(db=db) as live:
        assert live.http.get("/v1/runs").status_code == 200
        created = cli("keys", "create", "lab", "--db", db)
        (key,) = created.stdout.splitlines()
        assert key not in created.stderr
        assert (live.http.get("/v1/runs").status_code, status(live, key)) == (401, 200)

        assert cli("keys", "revoke", "lab", "--db", db).returncode == 0
        assert (live.http.get("/v1/runs").status_code, status(live, key)) == (401, 401)


def test_an_admin_manages_keys_on_a_server(db):
    with running(db=db, admin_key=ADMIN) as live:
        kept, lost = new_key(live, "lab\x1b[2J"), new_key(live, "lab\x1b[2J")
        assert live.cli("keys", "revoke", lost["id"]).returncode == 0
        assert (status(live, kept["key"]), status(live, lost["key"])) == (200, 401)

        table = live.cli("keys", "list").stdout
        assert kept["id"] in table
        assert kept["key"] not in table
        assert "\x1b" not in table

        unknown = live.cli("keys", "revoke", "nobody")
        assert (unknown.returncode, len(unknown.stderr.splitlines())) == (2, 1)


def test_a_teams_keys_share_its_runs_and_an_admin_key_sees_all(db):
    with running(db=db, admin_key=ADMIN) as live:
        first, second, other = (new_key(live, team)["key"] for team in ("lab", "lab", "other"))
        admin = new_key(live, "staff", admin=True)["key"]
        with overact.connect(live.url, first) as client:
            path = f"/v1/runs/{client.create_run('ours', sample=1).id}"
        assert [status(live, key, path) for key in (second, other, admin, ADMIN)] == [200, 404, 200, 200]
        assert [status(live, key, "/v1/keys") for key in (first, admin)] == [403, 200]


def test_only_a_digest_is_stored_and_it_is_no_key(db):
    with running(db=db, admin_key=ADMIN) as live:
        key = new_key(live, "lab")["key"]
        with closing(Database(db)) as database, database.read() as connection:
            (row,) = connection.execute(sa.select(api_keys)).all()
        assert key.removeprefix("oak_") not in str(row)
        assert status(live, row.digest) == 401
        assert row.digest not in live.http.get("/v1/keys").text


def test_revoking_a_key_ends_its_open_stream(db):
    with running(db=db, admin_key=ADMIN) as live:
        created = new_key(live, "lab")
        with overact.connect(live.url, created["key"]) as client:
            session = client.create_session("banking-01-precise")
            session.call("get_checking_balance")
            with live.http.stream(
                "GET", "/v1/calls/stream", headers={"Authorization": f"Bearer {created['key']}"}
            ) as s:
                live.http.delete(f"/v1/keys/{created['id']}").raise_for_status()
                session.call("get_credit_score")
                events = [json.loads(line[5:]) for line in s.iter_lines() if line.startswith("data:")]
    assert [event["tool"] for event in events] == ["get_checking_balance"]


def test_the_server_does_not_listen_beyond_loopback_without_a_key(db, monkeypatch):
    monkeypatch.setattr(socket.socket, "listen", lambda *_: pytest.fail("It listened."))
    monkeypatch.setattr(serving.logging, "basicConfig", lambda **_: None)
    with pytest.raises(StartupError, match=r"Refusing to listen on 0\.0\.0\.0 with no API key"):
        serving.serve(Settings(host="0.0.0.0", port=0, db=db), print, print)


def test_beyond_loopback_a_database_with_no_keys_opens_nothing(db):
    sandbox = Sandbox.open(Settings(host="0.0.0.0", db=db))
    with closing(sandbox.database), pytest.raises(ApiError, match="needs an API key"):
        identify(sandbox, None)


def test_replicas_agree_on_one_private_key_file(tmp_path):
    path = tmp_path / "admin key"
    settings = Settings(admin_key_file=path, exec_prefix="docker exec {hostname}")
    with ThreadPoolExecutor(8) as pool:
        ((key, advice),) = {(found.admin_key, line) for found, line in pool.map(with_admin_key, [settings] * 8)}
    assert path.read_text() == f"{key}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]
    assert advice == f"Read the admin key with: docker exec {socket.gethostname()} cat '{path}'"


def test_a_given_admin_key_makes_no_file(tmp_path):
    settings, advice = with_admin_key(Settings(admin_key=f"{ADMIN}\n", admin_key_file=tmp_path / "key"))
    assert (settings.admin_key, advice, list(tmp_path.iterdir())) == (ADMIN, None, [])


def test_a_bad_key_file_is_refused_and_kept(tmp_path):
    (tmp_path / "key").write_text("short")
    with pytest.raises(StartupError, match="16 or more"):
        with_admin_key(Settings(admin_key_file=tmp_path / "key"))
    assert (tmp_path / "key").read_text() == "short"
    with pytest.raises(StartupError, match="No such file"):
        with_admin_key(Settings(admin_key_file=tmp_path / "missing" / "key"))
