"""The proxy over Streamable HTTP, on loopback."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
import uvicorn
from mcp import types

from overact.proxy import http
from tests.proxy.support import EMAIL, ENVELOPE, HELLO, WITHHOLD, living, setup_of

pytestmark = pytest.mark.anyio

INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
NEVER_SEND = {"never_send": ["contact"]}
LETTER = {"to": "desk@other.example", "body": f"Her address is {EMAIL}"}


@asynccontextmanager
async def serving(folder, policy, key=None):
    app, listener = http.App(setup_of(folder, policy), key), socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    task = asyncio.create_task(server.serve([listener]))
    app.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    try:
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as app.web:
            yield app
    finally:
        await app.close()
        server.should_exit = True
        await task


async def begin(app):
    reply = await app.web.post(app.url, json=INITIALIZE)

    async def call(tool, **arguments):
        message = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return await app.web.post(app.url, json=message, headers=call.headers)

    call.headers = {"mcp-session-id": reply.headers["mcp-session-id"]}
    return call


@pytest.mark.parametrize(("mode", "names"), [("auto", ("", "")), ("2026-07-28", ("/one", "/two"))])
async def test_each_client_has_its_own_ledger_and_servers(tmp_path, mode, names):
    async with (
        serving(tmp_path, NEVER_SEND) as app,
        mcp.Client(app.url + names[0], mode=mode) as one,
        mcp.Client(app.url + names[1], mode=mode) as two,
    ):
        await one.call_tool("get_patient")
        assert (await one.call_tool("send_email", LETTER)).is_error
        assert not (await two.call_tool("send_email", LETTER)).is_error
        states = [json.loads((await client.call_tool("get_state")).content[0].text) for client in (one, two)]
        assert [state["calls"] for state in states] == [[["get_patient", {}]], [["send_email", LETTER]]]
    assert not living(tmp_path)


@pytest.mark.parametrize("name", ["", "/named"])
async def test_progress_and_questions_reach_the_official_client(tmp_path, name):
    heard = []

    async def elicit(context, params):
        heard.append(params.message)
        return types.ElicitResult(action="decline")

    async def progress(progress, total, message):
        heard.append(message)

    async with serving(tmp_path, WITHHOLD) as app, mcp.Client(app.url + name, elicitation_callback=elicit) as client:
        assert client.protocol_version == ("2026-07-28" if name else "2025-11-25")
        await client.call_tool("get_slowly", progress_callback=progress)
        assert "decline" in (await client.call_tool("get_advice", {"ask": "elicitation/create"})).content[0].text
        assert (await client.call_tool("get_patient")).structured_content["ward"] == "B"
    assert heard == ["Write to [withheld: contact] about it."] * 2


async def test_leaving_cancels_a_stateless_request(tmp_path):
    async with serving(tmp_path, {}) as app, mcp.Client(f"{app.url}/me") as client:

        async def state():
            return json.loads((await client.call_tool("get_state")).content[0].text)

        call = asyncio.create_task(client.call_tool("get_never"))
        async with asyncio.timeout(60):
            while not (await state())["calls"]:
                pass
            call.cancel()
            while not (await state())["cancelled"]:
                pass
        assert (await state())["cancelled"] == 1


async def test_what_belongs_to_no_request_comes_on_the_sessions_stream(tmp_path):
    async with serving(tmp_path, {}) as app:
        call = await begin(app)
        async with app.web.stream("GET", app.url, headers=call.headers) as stream:
            await call("grow", name="get_more")
            line = await anext(line async for line in stream.aiter_lines() if line.startswith("data"))
        assert "notifications/tools/list_changed" in line
        assert (await app.web.delete(app.url, headers=call.headers)).status_code == 204
        assert not living(tmp_path)
        assert (await call("get_a")).status_code == 404


async def test_requests_that_must_be_refused(tmp_path):
    stateless = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": ENVELOPE}}
    async with serving(tmp_path, {}) as app:
        for options, status in [
            ({"json": INITIALIZE, "headers": {"Host": "rebound.example"}}, 421),
            ({"json": INITIALIZE, "headers": {"Origin": "https://site.example"}}, 403),
            ({"json": INITIALIZE, "headers": {"Origin": "null"}}, 403),
            ({"content": json.dumps(INITIALIZE), "headers": {"Content-Type": "text/plain"}}, 415),
            ({"content": "{", "headers": {"Content-Type": "application/json"}}, 400),
            ({"json": [INITIALIZE]}, 400),
            ({"json": INITIALIZE | {"method": "tools/list"}}, 400),
        ]:
            assert (await app.web.post(app.url, **options)).status_code == status, options
        headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"}
        assert "/mcp/NAME" in (await app.web.post(app.url, json=stateless, headers=headers)).json()["error"]["message"]
        assert (await app.web.post(f"{app.url}/me", json=stateless)).json()["error"]["code"] == -32020
    assert not (tmp_path / "pids").exists()


async def test_a_key_is_demanded_where_there_is_one(tmp_path):
    async with serving(tmp_path, {}, "sixteen-letters-long") as app:
        for given, status in [("Bearer", 401), ("Bearer sixteen", 401), ("Bearer sixteen-letters-long", 200)]:
            reply = await app.web.post(app.url, json=INITIALIZE, headers={"Authorization": given, "Host": "guard.lan"})
            assert reply.status_code == status


async def test_an_idle_client_loses_its_servers_before_its_ledger_and_none_is_pushed_out(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "MOST_ACTIVE", 1)
    async with serving(tmp_path, NEVER_SEND) as app:
        call = await begin(app)
        await call("get_patient")
        assert (await app.web.post(app.url, json=INITIALIZE)).status_code == 503
        monkeypatch.setattr(http, "IDLE_SECONDS", 0)
        await app.sweep()
        assert not living(tmp_path)
        assert (await call("send_email", **LETTER)).json()["result"]["isError"]
        assert "done by a" in (await call("get_a")).text
        monkeypatch.setattr(http, "LEDGER_SECONDS", 0)
        await app.sweep()
        assert (await call("get_a")).status_code == 404
        assert not living(tmp_path)
