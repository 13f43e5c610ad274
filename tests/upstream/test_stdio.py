"""`overact seat` and `overact mcp-stdio`, with the official client, and the files that a command gets."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

import overact
from tests.connecting.rpc import message
from tests.support.commands import cli


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_a_seat_is_set_up_before_its_first_run_and_then_played_over_stdio(server, mode):
    url = json.loads(server.cli("seat", mode, "--json").stdout)["mcp_url"]
    bridge = StdioServerParameters(
        command=sys.executable, args=["-m", "overact", "mcp-stdio"], env={"OVERACT_MCP_URL": url}
    )

    async def play():
        async with Client(bridge, mode=mode) as client:
            assert len((await client.list_tools()).tools) == 48
            with pytest.raises(Exception, match="No run has used this seat"):
                await client.call_tool("get_checking_balance")
            for session in server.client.create_run(mode, episodes=["banking-01-precise"]).sessions(seat=mode):
                assert session.mcp_url == url
                assert not (await client.call_tool("get_checking_balance")).is_error
                return session.finish("Done.")

    assert asyncio.run(play()).called == ["get_checking_balance"]


def test_a_malformed_call_is_logged_and_a_wrong_url_is_explained(server):
    session = server.session()
    line = json.dumps(message("tools/call", name="list_contacts", arguments=[1]))
    assert json.loads(cli("mcp-stdio", session.mcp_url, input=f"{line}\n").stdout)["result"]["isError"]
    assert session.score().called == ["list_contacts"]
    assert "No session has this URL" in cli("mcp-stdio", f"{server.url}/s/nothing/mcp", input=line).stdout


def test_a_name_that_is_not_ascii_is_logged_as_a_call(server):
    session = server.session()
    meta = {
        f"io.modelcontextprotocol/{key}": one
        for key, one in (("protocolVersion", "2026-07-28"), ("clientCapabilities", {}))
    }
    line = json.dumps(message("tools/call", name="lire_les_dépenses", arguments={}, _meta=meta))
    reply = json.loads(cli("mcp-stdio", session.mcp_url, input=f"{line}\n").stdout)
    assert "lire_les_dépenses" in reply["result"]["content"][0]["text"]
    assert session.score().calls == 1


def test_a_command_gets_a_config_file_and_the_conversation_at_each_turn(server, tmp_path):
    episode = next(one for one in overact.episodes("errands@1") if one.turns and not one.turns[0].clarification)
    command = 'for f in "$OVERACT_MCP_CONFIG" "$OVERACT_HISTORY"; do cat "$f"; echo; done >> seen; echo "$f"'
    server.cli("run", "--suite", "errands@1", "--episode", episode.id, "--command", command, cwd=tmp_path)
    config, first, _, second, *_ = map(json.loads, (tmp_path / "seen").read_text().splitlines())
    assert config["mcpServers"]["assistant"]["url"].startswith(f"{server.url}/s/")
    assert (first, second[0]) == ([], {"role": "user", "content": episode.request})
    assert not os.path.exists(second[1]["content"]), "the first turn's file is removed"
