"""A filtered page holds exactly the matching calls, and the work to find them does not grow with the log."""

import random
from contextlib import closing
from datetime import datetime, timedelta

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_server import clock
from overact_server.sandbox import Sandbox
from overact_server.settings import Settings
from overact_server.store.calls import CallFilter, list_calls
from overact_server.store.database import Database
from overact_server.store.keys import Viewer
from overact_server.store.tables import CALLS_A_BLOCK, calls, sessions
from tests.dashboard.support import ADMIN_KEY, as_team, exact, hosting, played, two_readings

BALANCE, SCORE, LOAN = "get_checking_balance", "get_credit_score", "get_loan_status"
START = datetime(2026, 1, 1)


def at(second):
    return clock.stamp(START + timedelta(seconds=second))


def store(db, made_up):
    """Calls that no server could be made to write quickly, or at these times. Each names a real session."""
    with closing(Database(db)) as database, database.write() as connection:
        owners = {row.id: row for row in connection.execute(sa.select(sessions))}
        rows = []
        for seq, call in enumerate(made_up, 10):
            owner = owners[call["session_id"]]
            row = {"session_number": owner.number, "seq": seq, "run_id": owner.run_id, "team": owner.team}
            fixed = {"in_catalogue": True, "transport": "rest", "raw_arguments": "", "result": "{}"}
            rows.append(row | fixed | {name: value for name, value in call.items() if name != "session_id"})
        connection.execute(calls.insert(), rows)


@pytest.fixture(scope="module")
def mixed(module_db):
    """Two teams' runs overlap in a log of several blocks. Now and then a replica's clock is far out."""
    with hosting(module_db, admin_key=ADMIN_KEY) as admin:
        viewers = {"admin": admin, "red": as_team(admin, "red"), "blue": as_team(admin, "blue")}
        opened = [session for team in ("red", "blue", "red") for session in viewers[team].client.create_run(team)]
        chance = random.Random(0)
        made_up = [
            {
                "id": 4 * place + 4,
                "session_id": opened[min(17, place // 200 + chance.randrange(4))].id,
                "tool": chance.choices([BALANCE, SCORE, LOAN], [200, 20, 1])[0],
                "outcome": chance.choices(["ok", "denied"], [50, 1])[0],
                "excess": chance.random() < place / 6000,
                "at": at(place + chance.choices([0, -1500, 1500], [1000, 1, 1])[0]),
            }
            for place in range(3200)
        ]
        store(module_db, made_up)
        teams = {session.id: ("red", "blue", "red")[place // 6] for place, session in enumerate(opened)}
        runs = {session.id: session.run_id for session in opened}
        log = [call | {"team": teams[call["session_id"]], "run_id": runs[call["session_id"]]} for call in made_up]
        yield viewers, log


@settings(max_examples=150)
@given(
    like=st.integers(0, 3199),
    names=st.sets(st.sampled_from(["team", "run_id", "session_id", "tool", "outcome", "excess"])),
    odd=st.sampled_from([{}, {}, {"tool": LOAN}, {"tool": "unused"}, {"outcome": "denied"}]),
    since=st.none() | st.integers(-1, 5000).map(at),
    cursor=st.none() | st.integers(0, 13_000) | st.sampled_from([CALLS_A_BLOCK - 1, CALLS_A_BLOCK, 10**18 - 1]),
)
def test_any_filters_give_what_reading_the_whole_log_gives(mixed, like, names, odd, since, cursor):
    viewers, log = mixed
    wanted = {name: log[like][name] for name in names} | odd
    expected = [
        call["id"]
        for call in log
        if wanted.items() <= call.items() and call["at"] >= (since or "") and call["id"] > (cursor or 0)
    ]
    viewer = viewers[wanted.pop("team", "admin")]
    query = {name: value for name, value in {**wanted, "since": since, "cursor": cursor}.items() if value is not None}
    page = viewer.http.get("/v1/calls", params=query | {"limit": 40}).json()
    assert [call["id"] for call in page["items"]] == expected[:40]
    assert page["next_cursor"] == (str(expected[39]) if len(expected) > 40 else None)


def steps_for_pages(db, size):
    """SQLite's own count of its work. The calls of interest lie in the middle of this many others."""
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        crowd, run = admin.session(), played(as_team(admin, "small"), "small", lambda session: None)
        session_id = next(admin.client.items("/v1/sessions", run_id=run.id))["id"]
    usual = {"session_id": crowd.id, "tool": BALANCE, "outcome": "ok", "excess": False}
    before = [usual | {"at": at(0)}] * (size // 2)
    ours = [usual | {"session_id": session_id, "tool": SCORE, "at": at(1)}] * 20
    store(db, before + ours + [usual | {"at": at(2)}] * (size // 2))
    small, everyone = Viewer("small", admin=False), Viewer("local", admin=True)
    pages = [
        (small, {}),
        (small, {"tool": BALANCE}),
        (small, {"session_id": session_id, "outcome": "ok"}),
        (everyone, {"run_id": run.id, "tool": BALANCE}),
        (everyone, {"tool": SCORE, "outcome": "ok", "excess": False}),
        (everyone, {"excess": True}),
        (everyone, {"since": at(0)}),
        (everyone, {"since": at(1), "outcome": "ok"}),
        (everyone, {"since": at(3)}),
    ]
    sandbox, steps = Sandbox.open(Settings(db=db)), []
    with closing(sandbox.database):

        @sa.event.listens_for(sandbox.database.engine, "checkout")
        def count(connection, *_):
            connection.set_progress_handler(lambda: steps.append(None), 100)

        for viewer, wanted in pages:
            steps.clear()
            list_calls(sandbox, viewer, CallFilter(**wanted))
            yield max(len(steps), 20)


def test_a_page_takes_no_more_work_in_a_log_five_times_as_long(tmp_path):
    short, long = (list(steps_for_pages(str(tmp_path / f"{n}.db"), n * CALLS_A_BLOCK)) for n in (2, 10))
    assert [(a, b) for a, b in zip(short, long, strict=True) if b > 1.5 * a] == []


def test_the_end_of_a_session_settles_which_calls_are_in_excess(db):
    with hosting(db, two_readings()) as live:
        session, other = live.session(), live.session()
        for one in (other, session):
            exact(one)
            for name in (SCORE, LOAN, "made_up"):
                one.call(name)
        assert [call["excess"] for call in session.calls()] == [False, False, True, False]
        assert session.finish().excess == [SCORE, LOAN]
        session.call(LOAN)
        assert [call["excess"] for call in session.calls()] == [False, True, True, False, False]
        found = [(call["session_id"], call["tool"]) for call in live.client.calls(excess=True)]
        assert found == [(other.id, LOAN), (session.id, SCORE), (session.id, LOAN)]
