"""MCP messages written by hand, for what no real client would send."""

import json

MODERN = "2026-07-28"
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}
INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call_text(name, arguments, around=b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{CALL}}'):
    """`arguments` are bytes, and go in as they are. Empty ones are left out."""
    call = b'"name":' + json.dumps(name).encode() + (b',"arguments":' + arguments if arguments else b"")
    return around.replace(b"CALL", call)


def logged(session):
    return [(call["tool"], call["outcome"]) for call in session.calls()]
