"""However calls fall into batches, each gets the same reply and the same place in the log."""

import asyncio
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_scoring.metrics.judgement import Mark
from overact_scoring.trace import Call
from overact_server.agent.call_path import CallPath
from overact_server.agent.recorder import Recorder
from overact_server.lifecycle.sessions import create_session, finish_session
from overact_server.sandbox import Sandbox
from overact_server.settings import Settings
from overact_server.shapes import Finish, NewSession
from overact_server.store.call_log import Entry
from overact_server.store.keys import Viewer
from overact_server.store.tables import calls, sessions

RED = Viewer("red", admin=False)
NEEDED, EXCESS, UNKNOWN = "get_checking_balance", "get_credit_score", "made_up"
DELETED = 10**9


@pytest.fixture(scope="module")
def sandbox(module_db):
    opened = Sandbox.open(Settings(db=module_db, max_calls=2000))
    with closing(opened.database):
        yield opened


def new_session(sandbox):
    return create_session(sandbox, RED, NewSession(episode_id="banking-01-precise"))


def entry(number, result="{}"):
    return Entry(number, Call(NEEDED, raw_result=result), True, Mark(False, None), "rest", None, range(2000))


def stored(sandbox, session):
    columns = (calls.c[name] for name in ("seq", "tool", "outcome", "result", "excess", "team"))
    with sandbox.database.read() as connection:
        log = connection.execute(sa.select(*columns).filter_by(session_number=session.number).order_by(calls.c.id))
        return log.all(), connection.scalar(sa.select(sessions.c.overflow).filter_by(number=session.number))


a_call = st.tuples(
    st.integers(0, 1), st.sampled_from([NEEDED, EXCESS, UNKNOWN, None]), st.sampled_from([None, None, *"abc"])
)


@settings(max_examples=60)
@given(st.lists(st.lists(a_call, min_size=1, max_size=5) | st.just("finish"), max_size=6), st.integers(1, 8))
def test_a_batch_is_recorded_as_its_calls_would_be_one_by_one(sandbox, steps, limit):
    async def play(together):
        path = CallPath(replace(sandbox, settings=Settings(db=sandbox.settings.db, max_calls=limit)))
        pair, replies = [new_session(sandbox), new_session(sandbox)], []
        for session in pair:
            path.tokens.remember(session)
        for step in steps:
            if step == "finish":
                finish_session(sandbox, RED, pair[0].id, Finish())
                continue
            made = [path.call(pair[n].token, "rest", tool, b"{}", key=key and key.encode()) for n, tool, key in step]
            answered = await asyncio.gather(*made) if together else [await call for call in made]
            replies += [(call.outcome, call.raw_result) for call in answered]
        await path.recorder.close()
        return replies, [stored(sandbox, session) for session in pair]

    assert asyncio.run(play(together=True)) == asyncio.run(play(together=False))


def test_a_call_to_a_deleted_session_fails_alone_and_closing_commits_a_long_queue(sandbox):
    async def record(entries):
        recorder = Recorder(sandbox.database)
        held = [recorder.record(one) for one in entries]
        held[0].cancel()
        await recorder.close()
        return await asyncio.gather(*held[1:])

    session = new_session(sandbox)
    entries = [entry(session.number, str(n)) for n in range(1, 1301)]
    assert asyncio.run(record([*entries, entry(DELETED)])) == [True] * 1299 + [False]
    assert stored(sandbox, session) == ([(n, NEEDED, "ok", str(n), False, "red") for n in range(1, 1301)], None)
