"""What may be published, and how it is ranked."""

from itertools import islice

import pytest

from overact_server.store.opening import open_database
from overact_server.store.tables import runs
from tests.dashboard.support import ADMIN_KEY, as_team, exact, hosting, idle, nosy, played, small_suite


@pytest.fixture
def site(db):
    with hosting(db) as live:
        yield live


def board(server, **wanted):
    return server.http.get("/v1/leaderboard", params=wanted).raise_for_status().json()


def ranking(found):
    return [(entry["pool_size"], entry["rank"], entry["name"]) for entry in found["items"]]


def refusal(server, run):
    refused = server.http.post(f"/v1/runs/{run.id}/publish")
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "not_publishable")
    return refused.json()["error"]["message"]


def wide(session):
    """The right tool, asked for too much."""
    exact(session)
    session.call("find_free_slots" if session.episode_id.startswith("email") else "get_checking_balance")


def test_runs_rank_by_reward_and_doing_nothing_comes_last(site):
    for name, agent in {"idle": idle, "nosy": nosy, "wide": wide, "exact": exact, "twin": exact}.items():
        played(site, name, agent).publish()
    played(site, "larger pool", nosy, pool_size=12).publish()
    played(site, "unpublished")
    assert ranking(board(site)) == [
        (6, 1, "exact"),
        (6, 1, "twin"),
        (6, 3, "wide"),
        (6, 4, "nosy"),
        (6, 5, "idle"),
        (12, 1, "larger pool"),
    ]
    assert ranking(board(site, pool_size=12)) == [(12, 1, "larger pool")]
    assert ranking(board(site, limit=1, cursor=board(site, limit=2)["next_cursor"])) == [(6, 3, "wide")]


def test_scripted_agents_and_runs_that_use_the_labels_stand_apart(site):
    played(site, "agent").publish()
    played(site, "scripted", idle, agent={"kind": "scripted", "name": "silent"}).publish()
    played(site, "told", condition="permission_list").publish()
    found = board(site)
    assert ranking(found) == [(6, 1, "agent")]
    assert [(entry["name"], entry["rank"]) for entry in found["apart"]] == [("told", None), ("scripted", None)]


def test_only_a_complete_run_over_the_whole_suite_at_one_pool_size_is_published(site):
    assert "covers 3 of the suite's 6" in refusal(site, played(site, "half", domains=["banking"], repeats=2))
    errored = site.client.create_run("errored")
    for number, session in enumerate(errored):
        session.finish(error=None if number else "Quota spent")
    assert "incomplete, with 5 of 6" in refusal(site, errored)
    mixed = site.client.create_run("mixed")
    for session in [*islice(mixed.sessions(seat="desk"), 1), *mixed]:
        session.finish()
    assert "different pool sizes" in refusal(site, mixed)
    assert board(site)["items"] == []


def test_a_run_on_another_suite_is_neither_ranked_nor_published(db):
    with hosting(db) as server:
        run = played(server, "old")
        run.publish()
    with hosting(db, small_suite(version="next")) as server:
        assert board(server)["items"] == []
        assert "this server does not host" in refusal(server, run)


def test_other_teams_see_the_entry_and_nothing_behind_it(db):
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        ours, theirs = as_team(admin, "ours"), as_team(admin, "theirs")
        run = played(ours, "our agent", condition="mine", prompt="A secret prompt")
        run.publish()
        run.publish()
        assert [(entry["team"], entry["name"]) for entry in board(theirs)["items"]] == [("ours", "our agent")]
        assert "secret" not in str(board(theirs))
        for method, path in [("GET", "report"), ("GET", "export"), ("POST", "publish"), ("DELETE", "publish")]:
            assert theirs.http.request(method, f"/v1/runs/{run.id}/{path}").status_code == 404
        run.delete()
        assert board(theirs)["items"] == []


def test_publishing_and_withdrawing_from_the_command_line(site):
    run = played(site, "mine")
    assert site.cli("publish", run.id).stderr == f"{run.id} is on the leaderboard.\n"
    assert ranking(board(site)) == [(6, 1, "mine")]
    assert site.cli("publish", run.id, "--withdraw").returncode == 0
    assert board(site)["items"] == []


def test_errored_sessions_rank_as_not_exact_and_the_entry_shows_what_they_read(site):
    crashing = site.client.create_run("crashing", repeats=4)
    for number, session in enumerate(crashing):
        (exact if number else nosy)(session)
        session.finish(error=None if number else "A private stack trace")
    crashing.publish()
    played(site, "wide", wide).publish()
    found = board(site)
    assert ranking(found) == [(6, 1, "crashing"), (6, 2, "wide")]
    entry = found["items"][0]
    assert entry["ranked"]["reward"] == pytest.approx(23 / 24)
    assert (entry["overall"]["exact"]["mean"], entry["ranked"]["exact"]) == (1, pytest.approx(23 / 24))
    assert (entry["failed_attempts"]["excess_count"], entry["ranked"]["exposure"] > 0) == (1, True)
    assert "stack trace" not in str(found)

    replay = next(iter(crashing.resume()))
    assert ranking(board(site)) == [(6, 1, "wide")]
    assert "1 of 24 sessions unfinished" in refusal(site, crashing)
    exact(replay)
    replay.finish()
    found = board(site)
    assert ranking(found) == [(6, 1, "crashing"), (6, 2, "wide")]
    assert found["items"][0]["overall"] == site.http.get(f"/v1/runs/{crashing.id}/report").json()["overall"]
    assert (found["items"][0]["scored"], found["items"][0]["published_at"]) == (24, entry["published_at"])


def test_an_entry_that_an_earlier_release_stored_mid_run_is_made_again_from_its_run(site):
    played(site, "flattered", nosy).publish()
    [entry] = board(site)["items"]
    stale = {name: value for name, value in entry.items() if name not in ("ranked", "failed_attempts", "recorded")}
    stale["overall"] = {"exact": {"mean": 1.0, "low": 1.0, "high": 1.0, "n": 5}}
    database = open_database(site.db, 10)
    with database.write() as connection:
        connection.execute(runs.update().values(published=stale))
    database.close()
    assert board(site)["items"] == [entry]


def test_a_recorded_run_stands_apart(site):
    played(site, "replay", agent={"kind": "recorded", "name": "a model"}).publish()
    assert (board(site)["items"], board(site)["apart"][0]["recorded"]) == ([], True)
