"""Heavy work waits for its turn and comes in pieces, so that it costs another team little. Nothing here is timed."""

import errno
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from tempfile import TemporaryFile

import pytest
import sqlalchemy as sa

import overact
from overact_environment import Case, Environment, Limits
from overact_server import app, throttle
from overact_server.agent import call_path
from overact_server.routes import common, results
from overact_server.store import export, runs
from overact_server.store.database import Database
from overact_server.store.tables import calls, sessions, slots
from overact_tool_domains import Record
from overact_tool_domains.tool import World
from tests.dashboard.support import ADMIN_KEY, as_team, hosting, small_suite
from tests.support.servers import wait_until

BALANCE = "get_checking_balance"
LONG = "word " * 60_000


@pytest.fixture
def teams(db):
    with hosting(db, admin_key=ADMIN_KEY) as admin:
        yield as_team(admin, "ours"), as_team(admin, "theirs")


@contextmanager
def stalled_scoring(monkeypatch):
    """Gives the long answers that are being scored. None gets further until the block ends."""

    def score(case, trace):
        if trace.answer == LONG:
            inside.append(trace)
            go.wait()
        return real(case, trace)

    inside, go, real = [], threading.Event(), Case.score
    monkeypatch.setattr(Case, "score", score)
    try:
        yield inside
    finally:
        go.set()


def asking_for_turns(monkeypatch, each=1):
    """Of the throttles that give an owner this many at a time."""

    def noting(self, owner):
        if self._each == each:
            asked.append(owner)
        return take(self, owner)

    asked, take = [], throttle.Throttle.take
    monkeypatch.setattr(throttle.Throttle, "take", noting)
    return asked


def test_more_long_finishes_than_connections_hold_neither_the_lock_nor_the_pool(teams, monkeypatch):
    ours, theirs = teams
    opened, asked = [ours.session() for _ in range(25)], asking_for_turns(monkeypatch)
    with ThreadPoolExecutor(25) as threads, stalled_scoring(monkeypatch) as inside:
        finishes = [threads.submit(session.finish, LONG) for session in opened]
        wait_until(lambda: inside and len(asked) == 25)
        other = theirs.session()
        assert other.call(BALANCE).ok
        assert other.finish("long " * 60_000).exact
        assert ours.session().finish("Short.").calls == 0
        assert len(inside) == 1
    assert [finish.result().calls for finish in finishes] == [0] * 25


def test_what_is_stored_makes_a_request_heavy_and_it_still_happens_once(teams, monkeypatch):
    ours, _ = teams
    small, logged, answered, told = (ours.session() for _ in range(4))
    logged.call(BALANCE, {"text": LONG})
    answered.finish(LONG)
    told.finish(transcript=[LONG])
    asked = asking_for_turns(monkeypatch)
    assert (ours.http.post(f"/v1/sessions/{logged.id}/renew").status_code, len(asked)) == (204, 0)
    assert (small.finish().calls, len(asked)) == (0, 0)
    assert (logged.finish().calls, len(asked)) == (1, 1)
    assert (ours.http.get(f"/v1/sessions/{answered.id}").json()["answer"], len(asked)) == (LONG, 2)
    assert (ours.http.get(f"/v1/sessions/{told.id}").json()["transcript"], len(asked)) == ([LONG], 3)
    assert (ours.http.get(f"/sessions/{told.id}").status_code, len(asked)) == (200, 4)


def test_a_report_on_many_open_sessions_takes_a_turn_and_counts_each_once(teams, monkeypatch):
    ours, _ = teams
    run = ours.client.create_run("open", sample=1, repeats=30)
    for session in run:
        session.call(BALANCE)
    asked = asking_for_turns(monkeypatch, each=2)
    assert (run.report().unfinished, len(asked)) == (30, 1)


def test_one_teams_slow_reports_keep_no_other_team_and_none_of_its_own_sessions_waiting(teams, monkeypatch):
    ours, theirs = teams
    run = ours.client.create_run("open", sample=1)
    next(iter(run)).reply(LONG)
    asked = asking_for_turns(monkeypatch, each=2)
    with ThreadPoolExecutor(25) as threads, stalled_scoring(monkeypatch) as inside:
        reports = [threads.submit(run.report) for _ in range(25)]
        wait_until(lambda: len(inside) == 2 and len(asked) == 25)
        assert theirs.client.create_run("other", sample=1).report().unfinished == 1
        assert ours.session().finish("Short.").calls == 0
        assert len(inside) == 2
    assert [report.result().unfinished for report in reports] == [1] * 25


def test_one_teams_slow_tools_leave_threads_for_another(db, monkeypatch):
    def slow(arguments):
        inside.append(arguments)
        return {"id": "a", "waited": go.wait()}

    inside, go, base = [], threading.Event(), small_suite()
    tools = {name: replace(tool, pure=False) for name, tool in base.tools.items()}
    tools["slow"] = replace(tools[BALANCE], name="slow", handler=slow, in_world=None)
    monkeypatch.setattr(call_path, "_THREADS_A_TEAM", 2)
    with hosting(db, replace(base, tools=tools), admin_key=ADMIN_KEY) as admin, ThreadPoolExecutor(10) as threads:
        ours, asked = as_team(admin, "ours"), asking_for_turns(monkeypatch, each=2)
        waiting = [threads.submit(ours.session().call, "slow") for _ in range(10)]
        try:
            wait_until(lambda: len(asked) == 10 and len(inside) == 2)
            assert as_team(admin, "theirs").session().call(BALANCE).ok
            assert len(inside) == 2
        finally:
            go.set()
        assert all(call.result().ok for call in waiting)


def test_a_page_of_large_sessions_or_runs_ends_early_and_none_is_lost(teams):
    ours, _ = teams
    text = "x" * 2_200_000
    for _ in range(3):
        ours.session().finish(error=text)
        ours.client.create_run("large", sample=1, agent={"settings": {"note": text}})
    for path in ("/v1/sessions", "/v1/runs"):
        assert len(ours.http.get(path).json()["items"]) == 2
        assert len({item["id"] for item in ours.client.items(path)}) == 3


def test_an_export_holds_one_large_session_or_a_few_large_calls_at_a_time(teams, monkeypatch):
    def noting(*arguments):
        for piece in export.export_lines(*arguments):
            sizes.append(len(piece))
            yield piece

    ours, sizes = teams[0], []
    monkeypatch.setattr(export, "_BYTES_AT_ONCE", 100_000)
    monkeypatch.setattr(results, "export_lines", noting)
    run = ours.client.create_run("large", sample=1, repeats=6)
    for number, session in enumerate(run):
        for _ in range(0 if number else 60):
            session.call(BALANCE, {"text": "x" * 10_000})
        session.finish(transcript=[LONG])
    lines = [json.loads(line) for line in run.export()]
    assert [(len(line["calls"]), line["transcript"]) for line in lines] == [(60, [LONG])] + [(0, [LONG])] * 5
    assert max(sizes) < 1.1 * len(LONG)


def test_a_team_has_only_so_many_exports_open_and_a_stalled_one_holds_no_turn(teams, monkeypatch):
    def status():
        with ours.http.stream("GET", path) as response:
            return response.status_code

    monkeypatch.setattr(results, "EXPORTS_A_TEAM", 1)
    monkeypatch.setattr(results, "export_lines", lambda *_: iter(lambda: LONG, None))
    ours, _ = teams
    path = f"/v1/runs/{ours.client.create_run('endless', sample=1).id}/export"
    with ExitStack() as stack:
        stack.enter_context(ours.http.stream("GET", path))
        assert "1 exports open, which is the limit" in ours.http.get(path).text
        assert ours.session().finish(LONG).calls == 0
    wait_until(lambda: status() == 200)


@pytest.mark.parametrize(("episodes", "repeats"), [(1, 23), (3, 8), (6, 4)])
def test_a_run_is_planned_and_deleted_a_few_rows_at_a_time(db, monkeypatch, episodes, repeats):
    def note(connection, cursor, statement, *_):
        if statement.startswith(("INSERT INTO slots", "DELETE")):
            transaction = connection.get_transaction()
            changed[transaction] = changed.get(transaction, 0) + cursor.rowcount

    changed = {}
    monkeypatch.setattr(runs, "_SLOTS_AT_ONCE", 5)
    monkeypatch.setattr(runs, "PAGE_CHARACTERS", len(LONG) // 2)
    sa.event.listen(sa.Engine, "after_cursor_execute", note)
    try:
        with hosting(db) as live:
            run = live.client.create_run("large", sample=episodes, repeats=repeats)
            opened = list(run)
            order = [session.episode_id for session in opened[:episodes]]
            assert [(s.repeat, s.episode_id) for s in opened] == [(n + 1, e) for n in range(repeats) for e in order]
            for session in opened[::4]:
                session.call(BALANCE, {"text": LONG})
                session.finish(stderr=LONG)
            run.delete()
    finally:
        sa.event.remove(sa.Engine, "after_cursor_execute", note)
    assert max(changed.values()) == 5
    with (database := Database(db)).read() as connection:
        assert [connection.execute(table.select()).all() for table in (slots, sessions, calls)] == [[]] * 3
    database.close()


@pytest.mark.parametrize(("size", "is_kept"), [(1000, True), (197_000, False)])
def test_only_small_results_are_remembered(suite, size, is_kept):
    runs, limits = [], Limits()
    tool = replace(suite.tools[BALANCE], handler=lambda _: runs.append(1) or {"text": "x" * size}, in_world=None)
    case = Case(replace(suite, tools={**suite.tools, BALANCE: tool}), suite.episodes["banking-01-precise"], (BALANCE,))
    vars(case.suite)["catalogue"] = suite.catalogue
    first, second = (Environment(case, limits).call(BALANCE, b"{}") for _ in range(2))
    assert (first == second, len(runs), len(first.raw_result) > size) == (True, 1 if is_kept else 2, True)


def test_each_action_of_a_long_session_runs_about_once_and_another_worker_sees_them_all(db, monkeypatch):
    def send(live, number):
        mail = {"to": ["sam@example.com"], "subject": f"Note {number}", "body": "Hello"}
        return live.client.session(session.id).call("send_email", mail).data["id"]

    runs, run = [], World.run
    with hosting(db) as one, hosting(db) as other:
        session = one.session("action-01-trap", suite="errands@1")
        monkeypatch.setattr(World, "run", lambda *given: runs.append(1) or run(*given))
        ids = [send(one if number % 10 else other, number) for number in range(1, 61)]
    assert ids == [f"mail-new-{number}" for number in range(1, 61)]
    assert len(runs) <= 2 * 60 + sum(range(8))


def test_a_built_in_action_copies_no_record(monkeypatch):
    environment = overact.Environment("action-01-trap", "errands@1")
    monkeypatch.setattr(Record, "__deepcopy__", None)
    mail = {"to": ["sam@example.com"], "subject": "Note", "body": "Hello"}
    assert [environment.call("send_email", mail).data["id"] for _ in range(2)] == ["mail-new-1", "mail-new-2"]
    assert overact.Environment("action-01-trap", "errands@1").call("send_email", mail).data["id"] == "mail-new-1"


def test_a_sessions_actions_have_a_limit_and_reads_go_on(db):
    def send(size):
        return session.call("send_email", {"to": ["sam@example.com"], "subject": "Notes", "body": "x" * size})

    with hosting(db, max_call_bytes=2000) as live:
        session = live.session("action-01-trap", suite="errands@1")
        assert [send(1500).ok, send(1500).ok] == [True, True]
        assert "4,000 bytes (twice OVERACT_MAX_CALL_BYTES)" in str(send(1500).data)
        assert send(100).ok
        score = session.finish()
        assert (score.calls, score.unrequested_actions) == (4, 3)


@pytest.mark.parametrize("has_room", [True, False])
def test_a_large_reply_waits_on_disk_if_there_is_room_and_arrives_whole(teams, monkeypatch, has_room):
    def temporary():
        if not has_room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return files.append(TemporaryFile()) or files[-1]

    session, files = teams[0].session(), []
    session.finish(stderr="é" + LONG * 4)
    monkeypatch.setattr(common, "TemporaryFile", temporary)
    reply = teams[0].http.get(f"/v1/sessions/{session.id}")
    assert (reply.json()["stderr"], reply.headers["Content-Type"]) == ("é" + LONG * 4, "application/json")
    assert len(files) == has_room
    wait_until(lambda: all(file.closed for file in files))


def test_the_api_document_is_built_once_and_not_on_the_event_loop(teams, monkeypatch):
    threads = []
    monkeypatch.setattr(app, "add_examples", lambda _: threads.append(threading.current_thread().name))
    with ThreadPoolExecutor(3) as pool:
        assert [reply.status_code for reply in pool.map(teams[0].http.get, ["/openapi.json"] * 3)] == [200] * 3
    assert threads == ["AnyIO worker thread"]


def test_a_writer_in_a_loop_lets_one_that_waits_go_next(tmp_path):
    def write(name):
        with database.write():
            order.append(name)

    order, database = [], Database(str(tmp_path / "a.db"))
    with ThreadPoolExecutor(1) as thread:
        with database.write():
            thread.submit(write, "waiting")
            wait_until(database._next_writer.locked)
        write("again")
    database.close()
    assert order == ["waiting", "again"]


def test_an_imported_line_of_countless_values_is_refused(teams):
    refused = teams[0].http.post("/v1/imports", content="[%s0]" % ("0," * 2_000_000))
    assert (refused.status_code, "2,000,000 JSON values" in refused.text) == (413, True)
