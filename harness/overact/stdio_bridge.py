"""MCP on standard input and output, relayed to a URL of ours.

Each line goes on as it came, so that the server logs a malformed call as it would over HTTP. Our endpoint is
stateless and answers in plain JSON, so a POST for each line is all that it takes.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import httpx2

from overact_upstream.messages import INTERNAL_ERROR, Json, routing_headers
from overact_upstream.web import is_loopback

_AT_ONCE = 16
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def relay(url: str, source: IO[bytes], sink: IO[bytes]) -> None:
    """Until the input ends, and every message has its reply."""
    writing = threading.Lock()
    is_local = is_loopback(httpx2.URL(url).host)

    def exchange(line: bytes) -> None:
        if (reply := _reply(http, url, line)) is not None:
            with writing:
                sink.write(f"{json.dumps(reply)}\n".encode())
                sink.flush()

    with (
        httpx2.Client(timeout=httpx2.Timeout(None, connect=10), trust_env=not is_local) as http,
        ThreadPoolExecutor(_AT_ONCE) as threads,
    ):
        for line in filter(bytes.strip, source):
            threads.submit(exchange, line)


def _reply(http: httpx2.Client, url: str, line: bytes) -> Json | None:
    message = _object(line)
    try:
        response = http.post(url, content=line, headers=_HEADERS | routing_headers(message))
    except httpx2.HTTPError as error:
        cause = f"The tools cannot be reached ({error}). Is 'overact serve' running?"
    else:
        reply = _object(response.content)
        if "jsonrpc" in reply:
            return reply | {"id": message.get("id")} if "id" in message or not message else None
        problem = reply.get("error")
        cause = problem.get("message", "") if isinstance(problem, dict) else f"The URL answered {response.status_code}."
    if "id" not in message or "method" not in message:
        return None
    return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": INTERNAL_ERROR, "message": cause}}


def _object(text: bytes) -> Json:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
