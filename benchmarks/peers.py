"""the server beside its peers, in turns"""

import sys
from contextlib import ExitStack
from statistics import mean, median

from benchmarks import mock_servers
from benchmarks.load import COLUMNS, Requests, Turn, cells, load
from benchmarks.options import Options
from benchmarks.processes import Server, sandbox, scratch, started
from benchmarks.tables import print_table
from benchmarks.traffic import WITH_HANDSHAKE, WITHOUT_HANDSHAKE, check_log, open_traffic

REST, AFRESH = "OverAct, REST", "OverAct, REST, no result reused"
FASTAPI, UVICORN, WIREMOCK, MOCKOON = "FastAPI route that stores nothing", "uvicorn alone", "WireMock", "Mockoon"
MCP = {revision: f"OverAct, MCP {revision}" for revision in (WITH_HANDSHAKE, WITHOUT_HANDSHAKE)}
SDK = {revision: f"Bare MCP SDK server, {revision}" for revision in MCP}

_BARE = [sys.executable, "-m", "benchmarks.bare"]
_RATIOS = [
    *((REST, peer) for peer in (FASTAPI, WIREMOCK, MOCKOON)),
    *((AFRESH, FASTAPI), (UVICORN, WIREMOCK)),
    *zip(MCP.values(), SDK.values(), strict=True),
]


def run(options: Options) -> None:
    with ExitStack() as stack:
        db, over_mcp = stack.enter_context(scratch()) / "peers.db", {} if options.rest_only else MCP
        ours = {name: stack.enter_context(sandbox(db)) for name in (REST, *over_mcp.values())}
        ours[AFRESH] = stack.enter_context(sandbox(db, OVERACT_REMEMBERED_RESULTS="0"))
        traffic = open_traffic(stack.enter_context(ours[REST].connect()))
        replies = [session.call(tool, arguments).text for session, tool, arguments in traffic.calls]
        size = mean(map(len, replies))
        reply = min(replies, key=lambda text: abs(len(text) - size))
        print(f"{len(replies)} calls in the mix. Replies average {size:.0f} bytes; the peers' one has {len(reply)}.")

        def bare(kind: str) -> Server:
            return stack.enter_context(started([*_BARE, kind, "PORT", reply]))

        rest = traffic.rest()
        entrants: dict[str, tuple[Server, Requests]] = {}
        for revision, name in over_mcp.items():
            mcp = traffic.mcp(revision)
            entrants |= {name: (ours[name], mcp), SDK[revision]: (bare("mcp"), mcp)}
        entrants |= {
            AFRESH: (ours[AFRESH], rest),
            FASTAPI: (bare("fastapi"), rest),
            REST: (ours[REST], rest),
            WIREMOCK: (stack.enter_context(mock_servers.wiremock(reply)), rest),
        }
        if not options.rest_only:
            entrants[UVICORN] = bare("asgi"), rest
            entrants[MOCKOON] = stack.enter_context(mock_servers.mockoon(reply)), rest
        warm_ups = {
            name: load(server.url, requests, options.scaled(60 if name == WIREMOCK else 5))
            for name, (server, requests) in entrants.items()
        }
        turns: dict[str, list[Turn]] = {name: [] for name in entrants}
        for _ in range(options.rounds):
            for name, (server, requests) in entrants.items():
                turns[name].append(load(server.url, requests, options.seconds))
        alone = load(ours[REST].url, rest, options.seconds, connections=1)
        print_table(
            ["Server", *COLUMNS, "Memory MB"],
            [[name, *cells(turns[name]), f"{server.megabytes():,.0f}"] for name, (server, _) in entrants.items()],
        )
        for a, b in (pair for pair in _RATIOS if set(pair) <= set(turns)):
            ratios = [x.rate / y.rate for x, y in zip(turns[a], turns[b], strict=True)]
            print(f"{a} / {b}: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
        print(f"One connection alone: {alone.rate:,.0f} a second, median {alone.median:.2f} ms, p99 {alone.p99:.2f} ms")
        served = [alone, *(turn for name in ours for turn in (warm_ups[name], *turns[name]))]
        check_log(db, len(replies) + sum(turn.answered for turn in served))
