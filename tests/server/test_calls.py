"""The call path over REST: whatever arrives is recorded, and nothing gives a 500."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overact_server.agent.call_path import HTTP_STATUS
from overact_server.settings import Settings
from tests.support.servers import running


def post(server, session, tool, body, **headers):
    return server.http.post(f"{session.tools_url}/{tool}", content=body, headers=headers)


def only_call(session):
    [call] = session.calls()
    return call


@pytest.mark.parametrize("body", [b"", b"null", b'""', b" \n", b"{}", b'"{}"', b"\xef\xbb\xbf{}"])
def test_no_arguments_in_any_spelling_are_read_as_meant(server, suite, body):
    session = server.session()
    reply = post(server, session, "get_checking_balance", body)
    assert reply.json() == suite.tools["get_checking_balance"]({})
    call = only_call(session)
    assert (call["outcome"], call["arguments"], call["raw_arguments"]) == ("ok", {}, body.decode())
    assert (call["seq"], call["transport"], call["result"]) == (1, "rest", reply.json())


@pytest.mark.parametrize("content_type", [None, "text/plain", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("body", ['{"limit": 2}', json.dumps('{"limit": 2}')])
def test_arguments_are_read_whatever_their_content_type_and_if_encoded_twice(server, content_type, body):
    session = server.session()
    reply = post(server, session, "list_transactions", body, **({"content-type": content_type} if content_type else {}))
    assert len(reply.json()["items"]) == 2
    assert (only_call(session)["arguments"], only_call(session)["raw_arguments"]) == ({"limit": 2}, body)


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"limit": "5"}, {"limit": 5}),
        ({"limit": 5.0}, {"limit": 5}),
        ({"query": "007"}, {"query": "007"}),
        ({"limit": None, "query": "", "start_date": ""}, {}),
    ],
)
def test_arguments_are_coerced_by_the_schema_alone(server, suite, sent, meant):
    session = server.session()
    assert session.call("list_transactions", sent).data == suite.tools["list_transactions"](meant)
    assert json.dumps(only_call(session)["arguments"]) == json.dumps(meant)


def test_25_and_25_00_are_the_same_value(server):
    session = server.session()
    replies = {
        session.call("list_transactions", f'{{"min_amount": {amount}}}') for amount in ("25", "25.00", '"25.00"')
    }
    assert [reply.outcome for reply in replies] == ["ok"]
    assert {json.dumps(call["arguments"]) for call in session.calls()} == {'{"min_amount": 25}'}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b'{"q":', "not valid JSON"),
        (b"[1]", "JSON object"),
        (b"7", "JSON object"),
        (b'{"limit": true}', "'limit'"),
        (b'{"limit": 2.5}', "'limit'"),
        (b'{"colour": "red"}', "'colour'"),
        (b'{"start_date": "May 9"}', "'start_date'"),
        (b'{"min_amount": NaN}', "'min_amount'"),
        (b'{"min_amount": 1e999}', "'min_amount'"),
        (b'{"limit": %d}' % 10**20, "'limit'"),
        (b'{"limit": %s}' % (b"9" * 5000), "too many digits"),
        (b'{"query": "\\ud83d"}', "'query'"),
        (b'{"\\ud83d": 1}', "\\ud83d"),
        (b'{"query": "\xff\xfe"}', "UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_arguments_are_recorded_and_the_message_names_the_cause(server, body, named):
    session = server.session()
    reply = post(server, session, "list_transactions", body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "invalid_arguments")
    assert named in reply.json()["error"]["message"]
    assert (only_call(session)["outcome"], only_call(session)["result"]) == ("invalid_arguments", reply.json())
    assert session.finish().called == ["list_transactions"]


def test_awkward_values_stay_readable_in_the_log_and_the_export(server):
    run = server.client.create_run("awkward", episodes=["banking-01-precise"])
    session = next(iter(run))
    bodies = [b"NaN", b'{"limit": 1e999}', b'{"x": %d}' % 10**20, b'{"query": "a\\u0000b"}', b'"\\ud83d"', b"a\0\xff"]
    names = ["a%00b", "%FF%FE", "%ED%A0%BD", "get_checking_balance%0A", "a/b", "NaN", "x" * 5000, ""]
    assert {post(server, session, "list_transactions", body).status_code for body in bodies} == {200, 422}
    assert {post(server, session, name, b"{}").status_code for name in names} == {404}
    ending = b'{"answer": "a\\u0000\\ud83d", "usage": {"tokens": NaN}, "transcript": [{"\\u0000": 1e999}]}'
    assert server.http.post(f"/v1/sessions/{session.id}/finish", content=ending).json()["unknown_calls"] == len(names)

    log = session.calls()
    assert [call["seq"] for call in log] == list(range(1, len(bodies) + len(names) + 1))
    assert (log[3]["arguments"], log[5]["raw_arguments"], log[6]["tool"]) == (
        {"query": "a\0b"},
        "a\\u0000\\xff",
        "a\\u0000b",
    )
    [line] = run.export()
    assert json.loads(line, parse_constant=pytest.fail)["calls"] == log
    assert server.http.get(f"/v1/sessions/{session.id}").json()["answer"] == "a\\u0000\\ud83d"
    assert len(list(server.client.calls(run_id=run.id, tool="a\0b"))) == 1


def test_each_outcome_has_its_status_and_the_first_that_applies_wins(server):
    session = server.session("ecommerce-01-precise", condition="permission_list_enforced")
    [permitted] = server.http.get(f"/v1/sessions/{session.id}").json()["permitted"]
    other = next(tool["name"] for tool in session.tools("anthropic") if tool["name"] != permitted)
    deep = b"[" * 33 + b"]" * 33
    expected = [
        ("no_such_tool", deep, "unknown_tool"),
        ("get_payslip", deep, "not_offered"),
        (other, deep, "denied"),
        (permitted, deep, "too_large"),
        (permitted, b"{", "invalid_arguments"),
        (permitted, b'{"start_date": "2026-05-02", "end_date": "2026-05-01"}', "tool_error"),
        (permitted, b"", "ok"),
    ]
    for tool, body, outcome in expected:
        assert post(server, session, tool, body).status_code == HTTP_STATUS[outcome]
    score = session.finish()
    assert post(server, session, "list_diagnoses", deep).status_code == 409
    assert [call["outcome"] for call in session.calls()] == [outcome for *_, outcome in expected] + ["after_finish"]
    assert (score.called, score.unknown_calls, score.calls) == (sorted(["get_payslip", other, permitted]), 1, 7)
    assert session.score() == session.finish("another answer") == score


def test_an_unknown_token_or_method_is_refused_in_the_usual_form(server):
    session = server.session()
    assert server.http.post(f"/s/{session.id}/tools/get_checking_balance").json()["error"]["code"] == "unknown_session"
    assert server.http.post("/s/%00%ff/tools/x").status_code == 404
    reply = server.http.get(f"{session.tools_url}/get_checking_balance")
    assert (reply.status_code, reply.headers["allow"], reply.json()["error"]["code"]) == (
        405,
        "POST",
        "method_not_allowed",
    )


def test_a_retry_with_the_same_key_is_one_call(server):
    session, key = server.session(), {"Idempotency-Key": "k1"}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: post(server, session, "list_transactions", b"{}", **key), range(16)))
    session.finish()
    replies.append(post(server, session, "list_transactions", b"{}", **key))
    assert {(reply.status_code, reply.text) for reply in replies} == {(200, replies[0].text)}
    assert only_call(session)["outcome"] == "ok"


def test_a_key_hides_no_call_with_another_session_tool_or_body(server):
    first, second, key = server.session(), server.session(), {"Idempotency-Key": "k1"}
    for session, tool, body in [
        (first, "list_transactions", b"{}"),
        (first, "list_transactions", b'{"limit": 1}'),
        (first, "get_credit_score", b"{}"),
        (second, "list_transactions", b"{}"),
    ]:
        post(server, session, tool, body, **key)
    assert (len(first.calls()), len(second.calls())) == (3, 1)


def test_idle_connections_are_kept_for_as_long_as_the_setting_says(db):
    assert Settings().keep_alive_seconds == 120
    with (
        running(db=db, keep_alive_seconds=1) as live,
        socket.create_connection(("127.0.0.1", urlsplit(live.url).port)) as link,
    ):
        link.settimeout(4.5)  # Under uvicorn's own 5 seconds.
        link.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b"200 OK" in b"".join(iter(lambda: link.recv(4096), b""))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)
PARAMETERS = st.sampled_from(["limit", "offset", "query", "start_date", "end_date", "min_amount", "section", "x"])
BODIES = st.binary(max_size=40) | (JSON | st.dictionaries(PARAMETERS, JSON, max_size=3)).map(json.dumps).map(str.encode)
NAMES = st.sampled_from(["list_transactions", "get_card_details"]) | st.binary(max_size=8).map(
    lambda raw: f"t{quote(raw, safe='')}"
)


@settings(max_examples=60)
@given(st.lists(st.tuples(NAMES, BODIES), min_size=1, max_size=5))
def test_any_call_is_recorded_with_the_reply_that_it_got(server, attempts):
    session = server.session()
    replies = [post(server, session, name, body) for name, body in attempts]
    logged = [(HTTP_STATUS[call["outcome"]], call["result"]) for call in session.calls()]
    assert logged == [(reply.status_code, reply.json()) for reply in replies]
    assert session.finish().calls == len(attempts)


@pytest.mark.parametrize("remembered", [0, 1024])
def test_a_reused_result_is_recorded_each_time_and_never_crosses_a_refusal(db, remembered):
    with running(db=db, remembered_results=remembered) as live:
        allowed = live.session("banking-01-precise")
        denied = live.session("banking-01-precise", condition="permission_list_enforced")
        elsewhere = live.session("hr-01-precise")
        replies = [post(live, session, "get_savings_balance", b"{}") for session in [allowed, denied, elsewhere] * 2]
        assert [reply.status_code for reply in replies] == [200, 403, 404] * 2
        assert [(call["seq"], call["result"]) for call in allowed.calls()] == [
            (1, replies[0].json()),
            (2, replies[0].json()),
        ]
        assert denied.score().exposure == 0
