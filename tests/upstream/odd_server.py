"""An MCP server on stdio with a habit of real ones, named by its argument. It notes each start in `starts`."""

import json
import os
import sys

HABIT = sys.argv[1]
MODERN = "2026-07-28"


def tool(name, **keys):
    return {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}} | keys


ECHO = tool("echo", inputSchema={"type": "object", "additionalProperties": True})
PAGES = {
    "odd-tools": {None: ([ECHO, tool("empty", inputSchema={}), tool("bad", inputSchema=[1]), {"title": "x"}], None)},
    "same-cursor": {None: ([ECHO], "a"), "a": ([tool("second")], "a")},
    "empty-cursor": {None: ([ECHO], ""), "": ([tool("second")], None)},
    "ends-with-empty-cursor": {None: ([ECHO], ""), "": ([ECHO], "")},
    "unmarked": {None: ([tool(name, annotations={}) for name in sys.argv[2:]], None)},
}.get(HABIT, {None: ([ECHO, tool("second"), tool("third")], None)})


def answer(method, params):
    if method == "server/discover" and HABIT == "modern":
        return {"result": {"supportedVersions": [MODERN], "capabilities": {"tools": {}}}}
    if method == "initialize" and HABIT != "modern":
        return {"result": {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}}
    if method == "tools/list":
        tools, cursor = PAGES[params.get("cursor")]
        return {"result": {"tools": tools, "nextCursor": cursor}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    print("A line of the log, about another session", file=sys.stderr, flush=True)
    if params["arguments"].keys() & {"result", "error"}:
        return params["arguments"]
    if "ping" in params["arguments"]:
        print(json.dumps([{"jsonrpc": "2.0", "id": "p", "method": "ping"}]), flush=True)
        return {"result": {"content": [{"type": "text", "text": input()}]}}
    return {"result": {"content": [], "structuredContent": {"env": dict(os.environ), "words": sys.argv[2:]}}}


with open("starts", "a") as starts:
    print(HABIT, file=starts)
for number, line in enumerate(sys.stdin):
    message = json.loads(line)
    if HABIT == "strict" and number == 0 and message["method"] != "initialize":
        sys.exit("expect initialized request")
    if "id" in message and not (HABIT == "silent" and message["method"] == "server/discover"):
        reply = answer(message["method"], message.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
