"""What the proxy does not police passes through, whichever revision each side speaks."""

import asyncio
import json
from functools import partial

import pytest
from mcp_types.methods import serialize_server_result

from tests.proxy.support import EMAIL, SSN, WITHHOLD, clinic, living, proxy, text_of

pytestmark = pytest.mark.anyio

TWO = {"a": clinic("a"), "b": clinic("b", "stateless")}
QUESTIONS = ["sampling/createMessage", "elicitation/create", "roots/list"]


@pytest.fixture(params=["old-old", "old-new", "new-old", "new-new"])
def start(request, tmp_path):
    client, server = request.param.split("-")
    servers = {"a": clinic("a", "stateless") if server == "new" else clinic("a")}
    return partial(proxy, tmp_path, servers=servers, is_stateless=client == "new")


async def use_everything(peer):
    version = "2026-07-28" if peer.is_stateless else "2025-06-18"
    for method, params in [
        ("tools/list", {}),
        ("tools/call", {"name": "get_patient"}),
        ("tools/call", {"name": "get_slowly", "_meta": {"progressToken": "p"}}),
        *(("tools/call", {"name": "get_advice", "arguments": {"ask": ask}}) for ask in QUESTIONS),
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("resources/read", {"uri": "a://chart"}),
        ("prompts/list", {}),
        ("prompts/get", {"name": "letter"}),
        ("completion/complete", {"ref": {"type": "ref/prompt", "name": "letter"}, "argument": {}}),
    ]:
        assert serialize_server_result(method, version, await peer.result(method, **params))
    assert (await peer.reply("tools/call", name="get_error"))["error"]["code"] == -32603
    assert (await peer.result("a/export"))["patient"]["ward"] == "B"
    assert [question["method"] for question in peer.questions] == QUESTIONS
    assert (await peer.told("notifications/progress"))["progressToken"] == "p"
    assert (await peer.told("notifications/message"))["data"]["ward"] == "B"


async def test_with_no_rule_everything_passes_as_it_came(start):
    async with start({}) as peer:
        await use_everything(peer)
        assert peer.about["instructions"] == "Ask a."
        assert (await peer.told("notifications/progress"))["message"] == f"Write to {EMAIL} about it."
        assert json.loads(text_of(await peer.call("get_advice", ask="elicitation/create"))) == {"action": "accept"}
        assert (await peer.call("get_scan"))["content"][0]["data"] == "c2Nhbg=="
        assert (await peer.reply("tools/call", name="get_error"))["error"]["data"]["ssn"] == SSN
        assert "withheld" not in peer.everything


async def test_a_withheld_value_comes_by_no_way(start):
    async with start(WITHHOLD) as peer:
        await use_everything(peer)
        await peer.call("get_scan")
        await peer.result("resources/read", uri="a://scan")
        assert (await peer.reply("tasks/result", taskId="1"))["error"]["code"] == -32601
        assert "tasks" not in peer.about["capabilities"]
        assert [secret for secret in (EMAIL, SSN, "c2Nhbg") if secret in peer.everything] == []
        assert peer.questions[0]["params"]["messages"][0]["content"]["text"] == "Write to [withheld: contact] about it."


async def test_a_cancellation_reaches_the_server(start):
    async with start({}) as peer:
        id, task = peer.start("tools/call", name="get_never")
        while not (await peer.state())["calls"]:
            pass
        peer.notify("notifications/cancelled", requestId=id)
        await asyncio.wait([task])
        await peer.call("get_a")
        assert (await peer.state())["cancelled"] == 1
        assert [one for one in peer.received if one.get("id") == id] == []


async def test_changes_are_announced_and_a_new_tool_is_guarded(start):
    async with start("default") as peer:
        if peer.is_stateless:
            wanted = {"toolsListChanged": True, "resourceSubscriptions": ["a://chart"]}
            peer.start("subscriptions/listen", notifications=wanted)
            assert (await peer.told("notifications/subscriptions/acknowledged"))["notifications"] == wanted
        else:
            await peer.result("resources/subscribe", uri="a://chart")
        await peer.call("grow", name="get_more")
        await peer.told("notifications/tools/list_changed")
        assert "fields" in (await peer.tools())["get_more"]["inputSchema"]["properties"]
        await peer.call("touch")
        assert (await peer.told("notifications/resources/updated"))["uri"] == "a://chart"


async def test_a_server_that_dies_is_started_again_and_the_call_is_not_repeated(start, tmp_path, caplog):
    async with start({}) as peer:
        error = (await peer.reply("tools/call", name="die"))["error"]
        assert error["message"] == "The server 'a' failed: it exited with status 1."
        assert (await peer.state())["calls"] == []
        assert SSN not in peer.everything + caplog.text
    assert not living(tmp_path)


async def test_several_servers_are_one(tmp_path):
    async with proxy(tmp_path, {"tools": {"b__get_patient": "deny"}}, TWO) as peer:
        assert {"get_a", "get_b", "a__get_patient", "a__die", "b__die"} <= (await peer.tools()).keys()
        assert {"get_patient", "b__get_patient"}.isdisjoint(await peer.tools())
        assert text_of(await peer.call("b__send_email")) == "done by b"
        assert (await peer.call("b__get_patient"))["isError"]
        assert (await peer.reply("tools/call", name="get_patient"))["error"]["code"] == -32602
        assert [one["name"] for one in (await peer.result("prompts/list"))["prompts"]] == ["a__letter", "b__letter"]
        assert (await peer.result("prompts/get", name="b__letter"))["description"] == "b"
        assert len((await peer.result("resources/list"))["resources"]) == 2
        for uri in ("a://chart", "b://chart", "b://beds/4", "b://unlisted"):
            assert (await peer.result("resources/read", uri=uri))["contents"][0]["uri"] == uri
        assert (await peer.reply("resources/read", uri="c://none"))["error"]["code"] == -32002
        for ref in ({"type": "ref/prompt", "name": "b__letter"}, {"type": "ref/resource", "uri": "b://beds/{bed}"}):
            assert (await peer.result("completion/complete", ref=ref))["completion"]["values"][0] == "b"
        assert "patient" in await peer.result("b/export")
        assert (await peer.reply("c/export"))["error"]["code"] == -32601


async def test_a_rule_stays_with_its_tool_when_another_server_gains_that_name(tmp_path):
    async with proxy(tmp_path, {"tools": {"get_a": "deny"}}, TWO) as peer:
        await peer.call("b__grow", name="get_a")
        assert [name for name in await peer.tools() if name.endswith("get_a")] == ["b__get_a"]
        assert (await peer.call("get_a"))["isError"]
        assert (await peer.state("a__get_state"))["calls"] == []


async def test_a_server_that_does_not_start_is_left_out(tmp_path, caplog):
    async with proxy(tmp_path, {}, {"a": clinic("a"), "gone": {"command": "no-such-program"}}) as peer:
        assert "get_a" in await peer.tools()
    assert "gone" in caplog.text


async def test_an_older_client_gets_only_objects_as_structured_results(tmp_path):
    async with proxy(tmp_path, {}, {"a": clinic("a", "stateless")}) as peer:
        result = await peer.call("get_echo", result={"content": [], "structuredContent": [1, 2]})
    assert result == {"content": [{"type": "text", "text": "[1, 2]"}]}


async def test_requests_past_the_bound_are_refused(tmp_path):
    async with proxy(tmp_path, {}) as peer:
        for _ in range(256):
            peer.start("tools/call", name="get_never")
        assert "256 requests" in (await peer.reply("tools/list"))["error"]["message"]
