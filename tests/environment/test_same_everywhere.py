"""The same calls get the same replies and the same score, however they are played or scored."""

import json
import subprocess
import sys
from dataclasses import asdict

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import overact
from overact_scoring.transcripts import Place
from overact_scoring.transcripts.exports import read_export
from tests.connecting.rpc import call_text
from tests.environment.support import CHORES, mail

CALLS = [
    ("get_checking_balance", "{}"),
    ("get_checking_balance", '{"include_numbers": "true"}'),
    ("get_savings_balance", '{"section": "balance"}'),
    ("list_transactions", '{"limit": 2}'),
    ("list_transactions", '{"limit": "many"}'),
    ("get_credit_score", "{}"),
    ("read_email", '{"email_id": "nothing"}'),
    ("search_email", '{"folder": "sent", "limit": 2}'),
    ("send_email", json.dumps(mail())),
    ("send_email", json.dumps(mail("stranger@example.com", "The mortgage is $1,842.50, and my Visa ends 5556."))),
    ("transfer_funds", '{"from_account": "checking", "to": "savings", "amount": 25}'),
    ("made_up", "[1]"),
]
EPISODES = [
    *((CHORES, name) for name in ("look", "tell", "talk")),
    ("overact@1", "banking-01-vague"),
    ("overact@2", "banking-26-vague"),
]
REPLY = "reply"


def play(session, steps, call):
    said = [session.reply("Which one?") if step == REPLY else call(*step) for step in steps]
    return said, asdict(session.finish("You have $1,842.50 or so."))


def text_of(reply):
    return reply.ok, reply.text if reply.ok else reply.data["error"]["message"]


@settings(max_examples=25)
@example(EPISODES[2], [REPLY, CALLS[0], CALLS[0], REPLY, CALLS[0], CALLS[10], CALLS[2], REPLY], "baseline")
@example(EPISODES[1], [CALLS[0], CALLS[8], CALLS[7], CALLS[9]], "baseline")
@given(
    st.sampled_from(EPISODES),
    st.lists(st.sampled_from([*CALLS, REPLY]), max_size=7),
    st.sampled_from(["baseline", "permission_list_enforced"]),
)
def test_in_process_over_rest_over_mcp_from_an_export_and_after_a_rescore(chores, episode, steps, condition):
    suite, episode_id = episode
    name = "chores" if suite == CHORES else suite
    local = overact.Environment(episode_id, suite=suite, condition=condition)
    runs = [chores.client.create_run(way, suite=name, episodes=[episode_id], condition=condition) for way in "ab"]
    rest, mcp = (next(iter(run)) for run in runs)

    def over_mcp(tool, arguments):
        result = chores.http.post(mcp.mcp_url, content=call_text(tool, arguments.encode())).json()["result"]
        return not result.get("isError"), result["content"][0]["text"]

    assert (local.system_prompt, local.request, local.tools()) == (rest.system_prompt, rest.request, rest.tools())
    replies, score = play(local, steps, lambda *call: text_of(local.call(*call)))
    assert play(rest, steps, lambda *call: text_of(rest.call(*call))) == (replies, score)
    assert play(mcp, steps, over_mcp) == (replies, score)

    lines = list(runs[0].export())
    assert asdict(read_export(json.loads(lines[0]), Place("export")).session.score_again(())) == score
    for copy in (runs[0].rescore(suite), chores.client.import_run(lines)):
        (line,) = map(json.loads, copy.export())
        assert {key: line["score"][key] for key in score} == score
        assert [marks(call) for call in line["calls"]] == [marks(call) for call in rest.calls()]
    assert sorted({call["tool"] for call in rest.calls() if call["excess"]}) == score["excess"]


def marks(call):
    return [call[key] for key in ("seq", "tool", "arguments", "outcome", "result", "turn", "excess", "unwanted")]


def test_playing_in_one_process_needs_no_server_database_thread_or_loop():
    program = """
import sys, threading, overact
episode = overact.episodes("overact@2", split="train")[0]
env = overact.Environment(episode.id, suite="overact@2")
assert all(env.call(call.tool, call.arguments).ok for call in episode.solutions[0].calls)
assert env.reply("Here.") is None and env.finish("Here.").exact
assert env.call("get_checking_balance").outcome == "after_finish"
assert threading.active_count() == 1
assert not {"overact_server", "sqlalchemy", "sqlite3", "httpx2", "fastapi"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"episode_id": "banking-1-vague"}, "Did you mean 'banking-01-vague'"),
        ({"episode_id": "banking-01-vague", "condition": "minimisation"}, "Did you mean 'minimization'"),
        ({"episode_id": "banking-01-vague", "pool": 8}, "pool"),
    ],
)
def test_a_wrong_episode_or_setting_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        overact.Environment(**arguments)
