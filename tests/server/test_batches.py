"""However calls fall into batches, each gets the same reply and the same place in the log."""

import asyncio
from contextlib import closing

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_environment import Reply
from overact_environment.environment import Step
from overact_scoring.metrics.session import Mark
from overact_server.agent.recorder import Recorder
from overact_server.agent.tokens import UnknownToken
from overact_server.lifecycle.sessions import create_session, finish_session
from overact_server.sandbox import Sandbox
from overact_server.settings import Settings
from overact_server.shapes import Finish, NewSession
from overact_server.store.call_log import Attempt, prepare_append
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


def attempt(number, tool=NEEDED, key=None, body="{}"):
    fingerprint = key and f"{number}-{key}"
    step = Step(tool, tool in (NEEDED, EXCESS), "{}", "{}", Reply("ok", body), 0, Mark(tool == EXCESS, None))
    return Attempt(number, step, "rest", fingerprint)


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
    def together(attempts):
        return prepare_append(sandbox.database, attempts, limit)()

    def one_by_one(attempts):
        """The call to a deleted session keeps each off the way that usual calls take."""
        return [together([one, attempt(DELETED)])[0] for one in attempts]

    def play(record):
        pair, replies = [new_session(sandbox), new_session(sandbox)], []
        for step in steps:
            if step == "finish":
                finish_session(sandbox, RED, pair[0].id, Finish())
            else:
                numbered = enumerate(step, len(replies))
                replies += record([attempt(pair[which].number, *call, str(n)) for n, (which, *call) in numbered])
        return replies, [stored(sandbox, session) for session in pair]

    assert play(together) == play(one_by_one)


def test_a_call_to_a_deleted_session_fails_alone_and_closing_commits_a_long_queue(sandbox):
    async def record(attempts):
        recorder = Recorder(sandbox)
        replies = [recorder.record(one) for one in attempts]
        replies[0].cancel()
        await recorder.close()
        return await asyncio.gather(*replies[1:], return_exceptions=True)

    session = new_session(sandbox)
    attempts = [attempt(session.number, body=str(n)) for n in range(1, 1301)]
    *replies, gone = asyncio.run(record([*attempts, attempt(DELETED)]))

    assert isinstance(gone, UnknownToken)
    assert replies == [one.step.reply for one in attempts[1:]]
    assert stored(sandbox, session) == ([(n, NEEDED, "ok", str(n), False, "red") for n in range(1, 1301)], None)
