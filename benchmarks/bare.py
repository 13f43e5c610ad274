"""Python servers that store nothing and give one fixed reply. Run: python -m benchmarks.bare KIND PORT REPLY"""

import json
import sys
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send


def asgi_app(reply: str) -> ASGIApp:
    """What uvicorn alone costs."""
    body = reply.encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await receive()
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": body})

    return app


def fastapi_app(reply: str) -> ASGIApp:
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Arguments(BaseModel):
        query: str | None = None
        limit: int | None = None

    app, result = FastAPI(), json.loads(reply)

    @app.post("/s/{token}/tools/{name}")
    async def call(token: str, name: str, arguments: Arguments) -> dict[str, Any]:
        return dict(result)

    return app


def mcp_app(reply: str) -> ASGIApp:
    from mcp import types
    from mcp.server import Server

    result = json.loads(reply)

    async def call(context: object, params: object) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(type="text", text=reply)], structured_content=result)

    server: Server[Any] = Server("bare", on_call_tool=call, get_tool_input_schema=lambda name: None)
    return server.streamable_http_app(streamable_http_path="/s/{token}/mcp", json_response=True, stateless_http=True)


if __name__ == "__main__":
    kind, port, reply = sys.argv[1:]
    app = {"asgi": asgi_app, "fastapi": fastapi_app, "mcp": mcp_app}[kind](reply)
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning", access_log=False, server_header=False)
