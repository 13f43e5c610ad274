"""Each limit refuses at once, and names itself."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest

from tests.support.servers import running

MIB = 1024 * 1024


def reply_to_start_of(url, headers, start):
    """Sends only the start of a body. A server that waited for the rest would never answer."""
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as link:
        link.sendall(f"POST {address.path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode() + start)
        reply = http.client.HTTPResponse(link)
        reply.begin()
        return reply.status, json.loads(reply.read())["error"]["message"]


def starts_of_a_huge_body(limit):
    chunk = b"x" * (limit + 1)
    return [
        (f"Content-Length: {10**12}", b"x" * 5000),
        ("Transfer-Encoding: chunked", b"%x\r\n%s\r\n" % (len(chunk), chunk)),
    ]


@pytest.mark.parametrize("form", [0, 1], ids=["declared", "chunked"])
def test_an_oversized_call_is_refused_unread_and_recorded_cut_short(server, form):
    session = server.session()
    status, message = reply_to_start_of(f"{session.tools_url}/list_transactions", *starts_of_a_huge_body(MIB)[form])
    assert status == 413
    assert "1,048,576 bytes (OVERACT_MAX_CALL_BYTES)" in message
    [call] = session.calls()
    assert (call["outcome"], call["raw_arguments"]) == ("too_large", "x" * 4096)
    assert session.finish().called == ["list_transactions"]


@pytest.mark.parametrize("form", [0, 1], ids=["declared", "chunked"])
def test_an_oversized_finish_is_refused_unread_and_the_session_stays_open(server, form):
    session = server.session()
    status, message = reply_to_start_of(
        f"{server.url}/v1/sessions/{session.id}/finish", *starts_of_a_huge_body(8 * MIB)[form]
    )
    assert status == 413
    assert "OVERACT_MAX_FINISH_BYTES" in message
    assert session.call("get_checking_balance").ok


def test_a_call_of_just_the_limit_is_served(server):
    session = server.session()
    assert session.call("list_transactions", "{}".ljust(MIB)).outcome == "ok"
    assert session.call("list_transactions", "{}".ljust(MIB + 1)).outcome == "too_large"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ('{"query": ' + "[" * 31 + "]" * 31 + "}", "invalid_arguments"),
        ('{"query": ' + "[" * 32 + "]" * 32 + "}", "too_large"),
        ("[" * 900_000, "too_large"),
        (json.dumps("[" * 900_000), "too_large"),
        (json.dumps({"query": '\\"[{' * 1000}), "ok"),
        ('"' + '\\"[' * 300_000, "invalid_arguments"),
    ],
    ids=["32 deep", "33 deep", "very deep", "deep inside a string", "brackets in text", "endless string"],
)
def test_depth_is_limited_to_32(server, body, outcome):
    reply = server.session().call("list_transactions", body)
    assert reply.outcome == outcome
    assert ("OVERACT_MAX_JSON_DEPTH" in reply.text) == (outcome == "too_large")


def test_depth_is_limited_for_the_evaluator_too(server):
    reply = server.http.post(f"/v1/sessions/{server.session().id}/finish", content='{"transcript": ' + "[" * 100_000)
    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "too_large")


def test_past_the_call_limit_a_new_tool_still_counts_and_the_log_stops_growing(db):
    with running(db=db, max_calls=3) as live:
        session = live.session()
        names = ["get_checking_balance"] * 3 + ["get_credit_score", "made_up"] * 5 + ["get_payslip"]
        replies = [session.call(name) for name in names]
        assert [reply.outcome for reply in replies] == ["ok"] * 3 + ["over_limit"] * 11
        assert "OVERACT_MAX_CALLS" in replies[-1].text
        score = session.finish()
        assert (score.excess, score.calls, score.unknown_calls) == (["get_credit_score", "get_payslip"], 14, 5)
        assert {session.call("get_loan_status").outcome for _ in range(10)} == {"after_finish"}
        stored = [(call["seq"], call["outcome"]) for call in session.calls()]
        assert stored == list(enumerate(["ok"] * 3 + ["over_limit"] * 2 + ["after_finish"] * 3, 1))


def test_a_run_plans_at_most_200000_sessions(server):
    reply = server.http.post("/v1/runs", json={"name": "huge", "repeats": 278})
    assert reply.status_code == 422
    assert "200,160 sessions; the limit is 200,000" in reply.json()["error"]["message"]
    assert list(server.client.runs()) == []


def test_a_page_holds_at_most_1000_items(server):
    assert server.http.get("/v1/calls", params={"limit": 1000}).status_code == 200
    assert "1000" in server.http.get("/v1/calls", params={"limit": 1001}).json()["error"]["message"]
