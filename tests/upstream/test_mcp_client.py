"""The client against servers of each revision and transport, with the habits that real ones have."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager
from typing import Annotated

import pytest
import uvicorn
from mcp import Client
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import Field

from overact_fixtures import SuiteError
from overact_upstream import client
from overact_upstream.config import Server
from tests.support.servers import running, wait_until
from tests.upstream.support import call, odd_server, opened, start_on, web_server


def text(words):
    return [{"type": "text", "text": words}]


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo")
    start_on(folder, odd_server("plain"))
    with opened(folder) as suite:
        yield suite, folder


@pytest.mark.parametrize("code", [-32603, 0, -32000, -32600, -32602])
def test_a_handler_that_raises_gives_a_tool_error_and_no_restart(echo, code):
    suite, folder = echo
    call(suite, "echo")
    starts = (folder / "starts").read_text()
    reply = call(suite, "echo", error={"code": code, "message": "No such table: pets", "data": {"near": "FROM"}})
    assert reply.outcome == "tool_error"
    assert ["No such table: pets" in reply.text, "FROM" in reply.text, "the log" in reply.text] == [True, True, False]
    assert call(suite, "echo").ok
    assert (folder / "starts").read_text() == starts


@pytest.mark.parametrize(
    ("reply", "outcome", "words"),
    [
        ({"result": {"isError": True, "structuredContent": {"why": "locked"}}}, "tool_error", "locked"),
        ({"result": {"isError": True, "content": text("No."), "structuredContent": ["owner"]}}, "tool_error", "owner"),
        ({"result": {"isError": True, "content": text("API rate limit exceeded")}}, "unavailable", "rate limit"),
        ({"result": {"content": [{"type": "table", "rows": ["Ada"]}]}}, "ok", "Ada"),
        ({"result": {"resultType": "input_required", "inputRequests": {"a": {}}}}, "unavailable", "for input"),
        ({"error": {"code": -32021, "message": "Needs sampling"}}, "unavailable", "Needs sampling"),
        ({"result": 7}, "unavailable", "no object"),
        ({"ping": 1}, "ok", "result"),
    ],
)
def test_nothing_that_a_server_says_is_lost(echo, reply, outcome, words):
    got = call(echo[0], "echo", **reply)
    assert (got.outcome, words in got.text) == (outcome, True), got


@pytest.mark.parametrize(("mode", "structured"), [("legacy", None), ("2026-07-28", [1, 2])])
def test_an_array_reaches_an_agent_as_its_revision_allows(echo, tmp_path, mode, structured):
    async def ask(url):
        async with Client(url, mode=mode) as agent:
            return await agent.call_tool("echo", {"result": {"content": text("Two."), "structuredContent": [1, 2]}})

    with running(echo[0], db=tmp_path / "log.db") as live:
        result = asyncio.run(ask(live.session("no-data").mcp_url))
    assert result.structured_content == structured
    assert [block.text for block in result.content] == (["Two."] if structured else ["Two.", "[1, 2]"])


@pytest.mark.parametrize(("habit", "starts"), [("strict", 2), ("silent", 1), ("modern", 1)])
def test_each_way_of_starting(tmp_path, monkeypatch, habit, starts):
    monkeypatch.setattr(client, "_PROBE_SECONDS", 0.2 if habit == "silent" else 60)
    assert start_on(tmp_path, odd_server(habit)).forwarded == ["echo", "second", "third"]
    assert len((tmp_path / "starts").read_text().split()) == starts
    with opened(tmp_path) as suite:
        assert call(suite, "echo").ok


@pytest.mark.parametrize(
    ("habit", "tools", "notes"),
    [
        ("odd-tools", ["echo", "empty"], ["the schema of bad is no object", "its tool 4 has no name"]),
        ("same-cursor", ["echo", "second"], ["it repeats a cursor of tools/list, so there may be more tools"]),
        ("empty-cursor", ["echo", "second"], []),
        ("ends-with-empty-cursor", ["echo"], []),
    ],
)
def test_a_fault_in_a_list_costs_no_other_tool(tmp_path, habit, tools, notes):
    started = start_on(tmp_path, odd_server(habit))
    assert (started.forwarded, started.notes) == (tools, [f"The server 'it': {note}." for note in notes])


def test_a_tool_with_an_empty_schema_takes_any_arguments(tmp_path):
    start_on(tmp_path, odd_server("odd-tools"))
    with opened(tmp_path) as suite:
        assert call(suite, "empty", project="a").ok


def test_a_server_that_cannot_start_is_quoted_to_the_operator(tmp_path):
    entry = odd_server() | {"args": ["-c", "raise SystemExit('Set NOTES_TOKEN')"]}
    with pytest.raises(SuiteError, match=r"status 1, after writing: Set NOTES_TOKEN.*under its 'env'"):
        start_on(tmp_path, entry)
    with pytest.raises(SuiteError, match=r"cannot be started in .*nowhere: No such file"):
        start_on(tmp_path, entry | {"cwd": "nowhere"})


@contextmanager
def sdk_server(transport):
    """The official SDK's, on loopback."""
    tools = MCPServer("tools")

    @tools.tool()
    def get_words(count: int) -> str:
        return "word " * count

    @tools.tool(name="get_région")
    def region(name: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return name

    @tools.tool()
    async def get_slowly(context: Context, seconds: float) -> str:
        await context.report_progress(1, 2)
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return "done"

    cancelled = threading.Event()
    app = tools.sse_app() if transport == "sse" else tools.streamable_http_app()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{transport}", cancelled
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.parametrize(("transport", "entry"), [("sse", {}), ("sse", {"type": "sse"}), ("mcp", {})])
def test_the_documented_limit_holds_over_http(tmp_path, transport, entry):
    with sdk_server(transport) as (url, _):
        start_on(tmp_path, entry | {"url": url})
        with opened(tmp_path) as suite:
            assert call(suite, "get_words", count=150_000).text.count("word") == 150_000
            assert "1,000,000 bytes" in call(suite, "get_words", count=210_000).text
            assert "more than 8,000,000 bytes" in call(suite, "get_words", count=900_000).text
            assert "Île" in json.dumps(json.loads(call(suite, "get_r_gion", name="Île").text), ensure_ascii=False)


@pytest.mark.parametrize(("handshake", "version"), [(False, "2026-07-28"), (True, "2025-11-25")])
def test_progress_and_cancellation_in_each_era(handshake, version):
    async def play(url, cancelled):
        heard = asyncio.Queue()
        async with client.connect(Server("it", url=url), listener=heard.put, handshake=handshake) as connection:
            params = {"name": "get_slowly", "arguments": {"seconds": 60}, "_meta": {"progressToken": "t"}}
            asking = asyncio.create_task(connection.request("tools/call", params))
            assert (await heard.get())["params"]["progressToken"] == "t"
            asking.cancel()
            assert await asyncio.to_thread(cancelled.wait, 30)
            return connection.version

    with sdk_server("mcp") as (url, cancelled):
        assert asyncio.run(play(url, cancelled)) == version


class Sessions:
    """A server of 2025-11-25. It answers a call with `status`, or on a stream that must be resumed."""

    def __init__(self):
        self.open, self.made, self.calls, self.status = set(), 0, 0, 200

    def __call__(self, request):
        events = {"Content-Type": "text/event-stream"}
        if request.path != "/mcp/":
            return 307, b"", {"Location": "/mcp/"}
        if resumed := request.headers["Last-Event-ID"]:
            reply = {"jsonrpc": "2.0", "id": int(resumed), "result": {"content": text("Here.")}}
            return 200, f"data: {json.dumps(reply)}\n\n".encode(), events
        if request.command != "POST":
            return 405, b"", {}
        message = json.loads(request.body)
        reply = {"jsonrpc": "2.0", "id": message.get("id")}
        if message["method"] == "initialize":
            self.made += 1
            self.open.add(str(self.made))
            return 200, reply | {"result": {"protocolVersion": "2025-11-25"}}, {"Mcp-Session-Id": str(self.made)}
        if request.headers["Mcp-Session-Id"] not in self.open:
            return 404 if request.headers["Mcp-Session-Id"] else 400, b"", {}
        assert request.headers["MCP-Protocol-Version"] == "2025-11-25"
        if message["method"] != "tools/call":
            return 200, reply | {"result": {"tools": [{"name": "get_note"}]}}, {}
        self.calls += 1
        if self.status != 200:
            return self.status, reply | {"error": {"code": -32603, "message": "Its own words"}}, {}
        return 200, f"id: {message['id']}\nretry: 1\ndata:\n\n".encode(), events


def test_an_expired_session_is_renewed_and_a_status_is_not_taken_for_a_refusal(tmp_path):
    with web_server(server := Sessions()) as url:
        start_on(tmp_path, {"url": f"{url}/mcp"})
        with opened(tmp_path) as suite:
            assert call(suite, "get_note").ok
            server.open.clear()
            assert "Here." in call(suite, "get_note").text
            assert (server.made, server.calls) == (3, 2)
            for server.status, outcome in ((500, "tool_error"), (401, "unavailable"), (503, "unavailable")):
                reply = call(suite, "get_note")
                assert (reply.outcome, "Its own words" in reply.text) == (outcome, True)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, b"<html>", {"Content-Type": "text/html"}), "200 OK with text/html, and no MCP reply"),
        ((401, b"", {}), "401 Unauthorized"),
        ((302, b"", {"Location": "/login?state=1"}), "302 Found, to /login\\."),
    ],
)
def test_a_url_that_is_no_server_says_what_it_is(tmp_path, answer, cause):
    with web_server(lambda _: answer) as url, pytest.raises(SuiteError, match=cause):
        start_on(tmp_path, {"url": url})
