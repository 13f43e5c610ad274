"""The proxy in the test's own process, with real servers behind it, and a client that keeps every byte."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, nullcontext
from itertools import count
from pathlib import Path

import psutil

from overact.proxy.client import Client
from overact.proxy.log import Log
from overact.proxy.relay import Setup
from overact_fixtures.pass_through import read_config
from overact_guard import Policy

EMAIL, SSN = "ines.okafor@mailbox.org", "536-90-4399"
WITHHOLD = {"withhold": ["contact", "government_id"]}
CAPABILITIES = {"roots": {}, "sampling": {}, "elicitation": {}}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": CAPABILITIES,
    "io.modelcontextprotocol/logLevel": "info",
}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": CAPABILITIES, "clientInfo": {"name": "t", "version": "1"}}


def clinic(*arguments):
    return {"command": sys.executable, "args": ["-IS", str(Path(__file__).with_name("clinic_server.py")), *arguments]}


def write_config(folder, servers=None):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers or {"a": clinic("a")}}))
    return folder / "mcp.json"


def setup_of(folder, policy="default", servers=None, **options):
    return Setup(list(read_config(write_config(folder, servers)).values()), Policy.load(policy), **options)


def living(folder):
    """The processes of `clinic_server.py` that were started in this folder, and have not ended."""
    pids = map(int, (folder / "pids").read_text().split())
    processes = [one.info for one in psutil.process_iter(["pid", "status"])]
    return set(pids) & {one["pid"] for one in processes if one["status"] != psutil.STATUS_ZOMBIE}


def text_of(result):
    return "\n".join(block.get("text", "") for block in result["content"])


class Peer:
    """Answers each of a server's questions with `answer`."""

    def __init__(self, setup, is_stateless):
        self.client, self.is_stateless = Client(setup, self.take), is_stateless
        self.received, self.questions, self.answer, self.ids = [], [], {"action": "accept"}, count(1)

    @property
    def everything(self):
        return json.dumps(self.received)

    def take(self, message):
        self.received.append(json.loads(json.dumps(message)))
        if "method" in message and "id" in message:
            assert not self.is_stateless
            self.questions.append(message)
            self.client.receive({"id": message["id"], "result": self.answer}, self.take)

    def notify(self, method, **params):
        self.client.receive({"method": method, "params": params}, self.take)

    def start(self, method, **params):
        params["_meta"] = params.get("_meta", {}) | (ENVELOPE if self.is_stateless else {})
        id = next(self.ids)
        return id, self.client.receive({"id": id, "method": method, "params": params}, self.take)

    async def reply(self, method, **params):
        id, task = self.start(method, **params)
        await asyncio.wait_for(task or asyncio.sleep(0), 60)
        reply = next(one for one in reversed(self.received) if one.get("id") == id)
        if asked := reply.get("result", {}).get("inputRequests"):
            assert self.is_stateless
            self.questions += asked.values()
            again = {
                "requestState": reply["result"]["requestState"],
                "inputResponses": dict.fromkeys(asked, self.answer),
            }
            return await self.reply(method, **params | again)
        return reply

    async def result(self, method, **params):
        reply = await self.reply(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    async def call(self, tool, **arguments):
        return await self.result("tools/call", name=tool, arguments=arguments)

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.result("tools/list"))["tools"]}

    async def state(self, tool="get_state"):
        return json.loads(text_of(await self.call(tool)))

    async def told(self, method):
        async with asyncio.timeout(60):
            while not (found := [one for one in self.received if one.get("method") == method]):
                await asyncio.sleep(0.01)
        return found[0].get("params", {})


@asynccontextmanager
async def proxy(folder, policy="default", servers=None, *, is_stateless=False, log=None, watch=False):
    with Log.open(log) if log else nullcontext() as opened:
        peer = Peer(setup_of(folder, policy, servers, log=opened, watch=watch), is_stateless)
        try:
            if is_stateless:
                peer.about = await peer.result("server/discover")
            else:
                peer.about = await peer.result("initialize", **HELLO)
                peer.notify("notifications/initialized")
            yield peer
        finally:
            await peer.client.close()
