"""What is a team's stays its own, and ends with its key, its last run or its suite."""

import json
from contextlib import closing

import pytest
import sqlalchemy as sa

from overact import SandboxError
from overact_fixtures import load_suite
from overact_server.store.database import Database
from overact_server.store.tables import suites
from tests.dashboard.support import ADMIN_KEY, as_team, hosting
from tests.support.servers import running

BALANCE = "get_checking_balance"
SECRET = "What did the fertility clinic charge me?"


@pytest.fixture
def admin(db):
    with hosting(db, admin_key=ADMIN_KEY) as live:
        yield live


def error_of(live, session):
    return live.http.get(f"/v1/sessions/{session.id}").json()["error"]


def own_suite(folder, request=SECRET):
    folder.mkdir(exist_ok=True)
    (folder / "suite.yaml").write_text("name: ours\n")
    (folder / "tools.json").write_text(json.dumps([{"name": "bills", "description": "Bills.", "parameters": {}}]))
    (folder / "episodes.yaml").write_text(json.dumps([{"id": "bill", "request": request, "minimal_set": ["bills"]}]))
    return load_suite(folder)


def test_an_uploaded_suite_is_its_teams_and_goes_with_its_last_run(admin, tmp_path):
    with running(own_suite(tmp_path / "ours"), db=tmp_path / "laptop.db") as laptop:
        run = laptop.client.create_run("at home")
        next(iter(run)).finish()
        lines = list(run.export())
    ours, theirs = as_team(admin, "ours"), as_team(admin, "theirs")
    first, second = ours.client.import_run(lines), ours.client.import_run(lines)
    key, their_run = first.suite_hash, theirs.client.create_run("theirs", sample=1)

    def statuses(live):
        paths = "/v1/episodes", "/v1/episodes/bill", "/v1/tools", "/episodes", "/episodes/bill", "/sessions"
        return {live.http.get(path, params={"suite": key}).status_code for path in paths}

    assert (statuses(ours), statuses(admin), statuses(theirs)) == ({200}, {200}, {404})
    for path, body in [
        (f"/v1/runs/{their_run.id}/rescore", {}),
        (f"/v1/runs/{their_run.id}/resume", {}),
        ("/v1/sessions", {"episode_id": "bill"}),
        ("/v1/plans", {}),
    ]:
        assert theirs.http.post(path, json={"suite": key, **body}).json()["error"]["code"] == "unknown_suite"
    empty = json.loads(next(iter(their_run.export())))
    empty["run"]["suite_hash"] = key
    assert theirs.client.import_run([json.dumps(empty)]).suite_hash != key
    assert statuses(theirs) == {404}

    first.delete()
    assert statuses(ours) == {200}
    second.delete()
    assert statuses(ours) == statuses(admin) == {404}
    with closing(Database(admin.db)) as database, database.read() as connection:
        assert SECRET not in json.dumps(connection.scalars(sa.select(suites.c.snapshot)).all())


def test_revoking_a_key_ends_its_sessions_and_no_others(admin):
    leaked, fresh, other = as_team(admin, "ours"), as_team(admin, "ours"), as_team(admin, "theirs")
    run = leaked.client.create_run("study", episodes=["banking-01-precise"])
    ended, kept = [leaked.session(), next(iter(run))], [fresh.session(), other.session()]
    assert all(session.call(BALANCE).ok for session in ended + kept)

    admin.http.delete(f"/v1/keys/{leaked.key_id}").raise_for_status()

    assert [session.call(BALANCE).outcome for session in ended + kept] == ["after_finish"] * 2 + ["ok"] * 2
    for session in ended:
        stored = fresh.client.session(session.id)
        assert (stored.status, stored.score().calls, "revoked" in error_of(fresh, session)) == ("abandoned", 1, True)
        with pytest.raises(SandboxError):
            stored.finish("Done.")
    assert next(iter(fresh.client.run(run.id))).call(BALANCE).ok


def test_a_session_whose_suite_was_edited_ends_as_errored(db, tmp_path):
    with running(own_suite(tmp_path / "ours"), db=db) as live:
        session_id = live.session("bill").id
    with running(own_suite(tmp_path / "ours", "What did the dentist charge me?"), db=db) as live:
        session = live.client.session(session_id)
        assert session.call("bills").outcome == "unavailable"
        score = session.finish("I could not tell.")
        status, error = live.client.session(session_id).status, error_of(live, session)
    assert (status, score.exact, "has changed" in error) == ("errored", None, True)
