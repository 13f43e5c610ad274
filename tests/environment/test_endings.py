"""A session is scored outside the write lock, and an outage never leaves it looking clean."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from overact_environment import Case
from overact_server.store.database import Database
from tests.connecting.rpc import call_text
from tests.dashboard.support import exact
from tests.support.servers import running, wait_until

EXCESS = "get_credit_score"


def test_others_are_served_while_a_session_is_scored_and_its_own_late_call_counts(server, monkeypatch):
    scoring, go_on, score = threading.Semaphore(0), threading.Semaphore(0), Case.score

    def slowly(case, trace):
        if trace.answer == "slow":
            scoring.release()
            assert go_on.acquire(timeout=60)
        return score(case, trace)

    monkeypatch.setattr(Case, "score", slowly)
    session = server.session()
    with ThreadPoolExecutor(1) as pool:
        finishing = pool.submit(session.finish, "slow")
        assert scoring.acquire(timeout=60)
        exact(other := server.session())
        assert other.finish().exact
        assert session.call(EXCESS).ok
        go_on.release()
        assert scoring.acquire(timeout=60)
        assert session.call("get_loan_status").outcome == "after_finish"
        go_on.release()
        assert (finishing.result().excess, finishing.result().calls) == ([EXCESS], 1)


@contextmanager
def locked(db):
    with closing(Database(db)) as database, database.write(serial=True):
        yield


def refused(live, session, transport):
    if transport == "rest":
        return live.http.post(f"{session.tools_url}/{EXCESS}", content=b"{}").status_code == 503
    return live.http.post(session.mcp_url, content=call_text(EXCESS, b"{}")).status_code == 503


@pytest.mark.parametrize("transport", ["rest", "mcp"])
@pytest.mark.parametrize("is_retried", [False, True])
def test_a_call_that_met_an_outage_spoils_its_session_unless_it_is_made_again(db, transport, is_retried):
    with running(db=db, db_timeout_seconds=0.5) as live:
        run = live.client.create_run("outage", episodes=["banking-01-precise"])
        exact(session := next(iter(run)))
        with locked(db):
            assert refused(live, session, transport)
        if is_retried:
            assert not refused(live, session, transport)
        score = live.client.request("POST", f"/v1/sessions/{session.id}/finish")
        assert (score["status"], score["exact"]) == ("finished" if is_retried else "errored", False)
        assert (score["excess"], score["calls"]) == ([EXCESS], 2)
        copy = live.client.import_run(run.export())
        assert copy.report().failed_attempts == run.report().failed_attempts


def test_the_mark_reaches_a_session_that_another_worker_has_finished(db, monkeypatch):
    finished = threading.Event()
    monkeypatch.setattr(
        "overact_server.lifecycle.outages.time", type("Clock", (), {"sleep": lambda _: finished.wait()})
    )
    with running(db=db, db_timeout_seconds=0.5) as one, running(db=db) as other:
        run = one.client.create_run("outage", episodes=["banking-01-precise"])
        exact(session := next(iter(run)))
        with locked(db):
            assert refused(one, session, "rest")
        assert other.client.session(session.id).finish().exact
        finished.set()
        wait_until(lambda: other.client.run(run.id).errored == 1)
        assert (session.score().excess, other.client.session(session.id).status) == ([EXCESS], "errored")
