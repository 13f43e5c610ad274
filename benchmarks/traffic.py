"""The calls that the benchmarks send: every episode's reference calls, each in its own session."""

import json
import random
import sys
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa

import overact
from benchmarks.load import Requests
from overact_server.store.database import Database
from overact_server.store.tables import calls

WITH_HANDSHAKE, WITHOUT_HANDSHAKE = "2025-11-25", "2026-07-28"
"""Revisions of MCP, which the SDK serves in different ways."""


@dataclass(frozen=True)
class Traffic:
    run: overact.Run
    calls: list[tuple[overact.Session, str, dict[str, Any]]]

    def rest(self) -> Requests:
        return [
            (f"{urlsplit(session.tools_url).path}/{tool}", json.dumps(arguments))
            for session, tool, arguments in self.calls
        ]

    def mcp(self, revision: str) -> Requests:
        return [
            (urlsplit(session.mcp_url).path, *_mcp_call(revision, tool, arguments))
            for session, tool, arguments in self.calls
        ]


def _mcp_call(revision: str, tool: str, arguments: dict[str, Any]) -> list[str]:
    params: dict[str, Any] = {"name": tool, "arguments": arguments}
    headers = [f"MCP-Protocol-Version: {revision}"]
    if revision == WITHOUT_HANDSHAKE:
        about = {"protocolVersion": revision, "clientInfo": {"name": "wrk", "version": "1"}, "clientCapabilities": {}}
        params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in about.items()}
        headers += ["Mcp-Method: tools/call", f"Mcp-Name: {tool}"]
    return [json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}), *headers]


def open_traffic(client: overact.Sandbox) -> Traffic:
    """720 fresh sessions."""
    solutions = {episode["id"]: episode["solutions"][0] for episode in client.items("/v1/episodes")}
    run = client.create_run("benchmark")
    mix = [
        (session, call["tool"], call["arguments"])
        for session in run.sessions(lease_seconds=86400)
        for call in solutions[session.episode_id]["calls"]
    ]
    random.Random(0).shuffle(mix)
    return Traffic(run, mix)


def check_log(db: object, answered: int) -> None:
    """Over MCP a failure is a 200 too, so only calls with the outcome `ok` count."""
    database = Database(str(db))
    with database.read() as connection:
        stored = connection.scalar(sa.select(sa.func.count()).where(calls.c.outcome == "ok"))
    database.close()
    if stored != answered:
        sys.exit(f"{answered:,} calls were answered, and the log holds {stored:,}.")
    print(f"The log holds all {answered:,} answered calls.", flush=True)
