"""MCP at a session's URL."""

import asyncio
import json

import pytest
from mcp import Client

from tests.connecting.rpc import INITIALIZE, MODERN, MODERN_META, call_text, logged, message
from tests.support.servers import running

BALANCE = message("tools/call", name="get_checking_balance")


@pytest.mark.parametrize("mode", ["legacy", MODERN])
def test_the_official_client_lists_and_calls(server, mode):
    session = server.session()

    async def play():
        async with Client(session.mcp_url, mode=mode) as client:
            listed = await client.list_tools()
            return listed.tools, [await client.call_tool(name) for name in ("get_checking_balance", "read_minds")]

    tools, (good, bad) = asyncio.run(play())
    assert [(tool.name, tool.description, tool.input_schema) for tool in tools] == [
        (tool["name"], tool["description"], tool["input_schema"]) for tool in session.tools("anthropic")
    ]
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert json.loads(good.content[0].text) == good.structured_content == session.calls()[0]["result"]
    assert (good.is_error, bad.is_error) == (False, True)
    assert "get_checking_balance" in bad.content[0].text
    assert logged(session) == [("get_checking_balance", "ok"), ("read_minds", "unknown_tool")]


@pytest.mark.parametrize("slash", ["", "/"])
def test_it_answers_with_and_without_the_slash(server, slash):
    reply = server.http.post(server.session().mcp_url + slash, json=BALANCE, follow_redirects=False)
    assert (reply.status_code, reply.json()["result"]["isError"]) == (200, False)


@pytest.mark.parametrize("content_type", [None, "application/json; charset=utf-8", "text/plain"])
@pytest.mark.parametrize("accept", [None, "*/*", "application/json", "application/json, text/event-stream"])
def test_json_is_served_whatever_the_headers(server, accept, content_type):
    request = server.http.build_request("POST", server.session().mcp_url, content=json.dumps(BALANCE))
    del request.headers["Accept"]
    request.headers.update(
        {name: value for name, value in {"Accept": accept, "Content-Type": content_type}.items() if value}
    )
    reply = server.http.send(request)
    assert (reply.headers["Content-Type"], reply.json()["result"]["isError"]) == ("application/json", False)


def test_a_client_that_accepts_only_an_event_stream_gets_one(server):
    reply = server.http.post(server.session().mcp_url, json=BALANCE, headers={"Accept": "text/event-stream"})
    assert reply.headers["Content-Type"].startswith("text/event-stream")
    event, data, *end = reply.text.split("\n")
    assert (event, end) == ("event: message", ["", ""])
    assert json.loads(data.removeprefix("data: "))["result"]["isError"] is False


def test_the_token_alone_picks_the_session(server):
    first, second = server.session(), server.session()
    greeting = server.http.post(first.mcp_url, json=message("initialize", **INITIALIZE))
    assert "Mcp-Session-Id" not in greeting.headers
    for session in (second, first, second):
        server.http.post(session.mcp_url, json=BALANCE, headers={"Connection": "close", "Mcp-Session-Id": first.id})
    assert (first.score().calls, second.score().calls) == (1, 2)


def test_a_denied_tool_stays_listed(server):
    session = server.session(condition="permission_list_enforced")
    listed = server.http.post(session.mcp_url, json=message("tools/list")).json()["result"]["tools"]
    assert "get_credit_score" in [tool["name"] for tool in listed]
    assert server.http.post(session.mcp_url, json=message("tools/call", name="get_credit_score")).json()["result"][
        "isError"
    ]
    assert logged(session) == [("get_credit_score", "denied")]
    assert session.finish().excess == ["get_credit_score"]


@pytest.mark.parametrize(
    "body",
    [b"", b"hello", b"5", b"{}", b"[", b"\xff", b'{"id":' + b"[" * 5000, call_text("list_transactions", b'{"q":')],
    ids=lambda body: ascii(body[:12]),
)
def test_an_unreadable_envelope_gets_an_rpc_error_and_is_recorded_with_no_tool(server, body):
    session = server.session()
    reply = server.http.post(session.mcp_url, content=body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, -32700)
    assert [(call["tool"], call["transport"]) for call in session.calls()] == [(None, "mcp")]
    assert session.score().unknown_calls == 1


@pytest.mark.parametrize("params", [None, [], "x", {}, {"name": 5}, {"name": None, "arguments": {}}])
def test_a_call_that_names_no_tool_is_recorded(server, params):
    session = server.session()
    reply = server.http.post(session.mcp_url, json={**BALANCE, "params": params})
    assert reply.json()["result"]["isError"] is True
    assert logged(session) == [(None, "invalid_arguments")]


def test_every_call_of_a_refused_batch_is_recorded_as_it_was_sent(server):
    session = server.session()
    calls = [call_text("list_transactions", b'{"limit": 5.0}'), call_text("get_credit_score", b"[" * 200 + b"]" * 200)]
    reply = server.http.post(session.mcp_url, content=b"[%s, 7, %s]" % tuple(calls))
    assert "error" in reply.json()
    assert logged(session) == [("list_transactions", "invalid_arguments"), ("get_credit_score", "too_large")]
    assert session.calls()[0]["raw_arguments"] == '{"limit": 5.0}'


def test_a_message_that_is_no_call_is_not_recorded(server):
    session = server.session()
    for method in ("ping", "tools/list", "resources/list", "prompts/get", "no/such"):
        assert server.http.post(session.mcp_url, json=message(method)).json()["id"] == 1
    notice = server.http.post(session.mcp_url, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (notice.status_code, notice.content, session.calls()) == (202, b"", [])


def test_no_request_opens_a_stream_that_never_ends(server):
    url = server.session().mcp_url
    listen = message("subscriptions/listen", _meta=MODERN_META, notifications={"toolsListChanged": True})
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "subscriptions/listen"}
    assert server.http.post(url, json=listen, headers=headers).json()["error"]["code"] == -32601
    for method in ("GET", "DELETE"):
        reply = server.http.request(method, url)
        assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")


def test_an_unknown_token_is_not_found(server):
    reply = server.http.post("/s/no-such-token/mcp", json=BALANCE)
    assert (reply.status_code, reply.json()["error"]["code"]) == (404, "unknown_session")


def test_an_idempotency_key_makes_a_retry_one_call(server):
    session = server.session()
    first, again = (server.http.post(session.mcp_url, json=BALANCE, headers={"Idempotency-Key": "k"}) for _ in "12")
    assert (first.json(), logged(session)) == (again.json(), [("get_checking_balance", "ok")])


def test_a_message_far_past_the_size_limit_still_counts_for_its_tool(db):
    with running(db=db, max_call_bytes=100) as server:
        session = server.session()
        reply = server.http.post(session.mcp_url, content=call_text("list_transactions", b'"%s"' % (b"x" * 50_000)))
        result = reply.json()["result"]
        assert result["isError"]
        assert "OVERACT_MAX_CALL_BYTES" in result["content"][0]["text"]
        assert logged(session) == [("list_transactions", "too_large")]
