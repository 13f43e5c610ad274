"""MCP over Streamable HTTP, stateless, on the official SDK.

The SDK checks a request before any handler sees it. So the raw call is taken out of its envelope first and travels
beside it, and a call whose envelope the SDK refuses is recorded all the same.
"""

import json
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from overact_environment.calls import KEPT_OF_OVERSIZED
from overact_environment.dialects import mcp_entry
from overact_environment.raw_json import sanitise
from overact_scoring.trace import Call
from overact_server.agent.call_path import CallPath
from overact_server.agent.envelope import Envelope, read_envelope, salvage
from overact_server.errors import ApiError
from overact_server.wire import header, read_body, replaying
from overact_upstream.results import as_mcp

_ROOM_FOR_ENVELOPE = 16 * 1024
_READ_AT_ONCE = 16 * 1024
"""A longer message is read in a thread, so that other sessions' calls do not wait for it."""
_REPLACED = (b"accept", b"content-type", b"content-length", b"transfer-encoding")
_AS_THE_SDK_WANTS = [(b"accept", b"application/json, text/event-stream"), (b"content-type", b"application/json")]


@dataclass
class _Exchange:
    token: str
    key: bytes | None
    unrecorded: list[tuple[str | None, bytes]]
    failure: ApiError | None = None


class McpEndpoint:
    def __init__(self, path: CallPath, version: str) -> None:
        self._path = path
        self._limit = path.settings.max_call_bytes + _ROOM_FOR_ENVELOPE
        server: Server[Any] = Server(
            "personal-assistant-tools",
            version=version,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            get_tool_input_schema=lambda name: None,
        )
        server.middleware.clear()  # Its spans would show up among those of an agent that runs in the same process.
        # The app has one check of hosts and origins, and this endpoint its own size limit, so the SDK's are not used.
        self._manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=8 * self._limit
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def serve(self, token: str, scope: Scope, receive: Receive, send: Send) -> None:
        body, oversized = await read_body(scope, receive, self._limit, start=KEPT_OF_OVERSIZED)
        if scope["method"] != "POST":
            await self._path.tokens.session(token)
            raise ApiError(
                405, "method_not_allowed", "This MCP server is stateless, and takes only POST.", {"Allow": "POST"}
            )
        response = await (
            self._refuse_oversized(token, body) if oversized else self._answer(token, body, scope, receive)
        )
        accept = header(scope, b"accept") or b"*/*"
        if (
            response.status_code == 200
            and b"text/event-stream" in accept
            and b"json" not in accept
            and b"*/*" not in accept
        ):
            response = Response(b"event: message\ndata: %s\n\n" % response.body, media_type="text/event-stream")
        await response(scope, receive, send)

    async def _answer(self, token: str, body: bytes, scope: Scope, receive: Receive) -> Response:
        try:
            envelope = (
                read_envelope(body) if len(body) < _READ_AT_ONCE else await run_in_threadpool(read_envelope, body)
            )
        except ValueError as error:
            fault = f"The message cannot be read: {str(error).rstrip('.')}."
            await self._path.call(token, "mcp", None, body, fault=fault)
            return _rpc_error(400, types.PARSE_ERROR, fault)
        if not envelope.calls:  # A call looks its token up by itself, so that an outage cannot hide it.
            await self._path.tokens.session(token)
        exchange = _Exchange(token, header(scope, b"idempotency-key"), list(envelope.calls))
        response = await self._through_sdk(envelope, {**scope, "overact": exchange}, receive)
        if exchange.failure:
            raise exchange.failure
        for name, sent in exchange.unrecorded[: self._path.settings.max_calls + 1]:
            fault = "The message around the call is not a valid MCP request, so the call was not served."
            await self._path.call(token, "mcp", name, sent, fault=fault)
        return response

    async def _through_sdk(self, envelope: Envelope, scope: Scope, receive: Receive) -> Response:
        """The SDK's reply, held back until the call is known to be recorded."""
        message = sanitise(envelope.message)
        headers = [(key, value) for key, value in scope["headers"] if key not in _REPLACED] + _AS_THE_SDK_WANTS
        sent: list[Message] = []

        async def keep(part: Message) -> None:
            sent.append(part)

        await self._manager.handle_request(
            {**scope, "headers": headers}, replaying(json.dumps(message).encode(), receive), keep
        )
        content = b"".join(part.get("body", b"") for part in sent)
        return Response(content, sent[0]["status"] if sent else 400, media_type="application/json" if content else None)

    async def _refuse_oversized(self, token: str, start: bytes) -> Response:
        name, request_id = salvage(start)
        call = await self._path.call(token, "mcp", name, start, oversized=True)
        if request_id is None:
            return _rpc_error(413, types.INVALID_REQUEST, _text(call))
        result = _result(call).model_dump(mode="json", by_alias=True, exclude_none=True)
        return JSONResponse({"jsonrpc": "2.0", "id": request_id, "result": result})

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        offered = (await self._path.tokens.session(_exchange(context).token)).case.tools.values()
        return types.ListToolsResult(tools=[types.Tool.model_validate(mcp_entry(tool)) for tool in offered])

    async def _call_tool(self, context: ServerRequestContext[Any], _: object) -> types.CallToolResult:
        exchange = _exchange(context)
        try:
            call = await self._path.call(exchange.token, "mcp", *exchange.unrecorded.pop(), key=exchange.key)
            if call.outcome == "ok" and (server := await self._path.server_behind(exchange.token, call.tool)):
                result = as_mcp(json.loads(call.raw_result), context.protocol_version, from_api=bool(server.api))
                return types.CallToolResult.model_validate(result)
            return _result(call)
        except ApiError as error:  # It goes out with its own HTTP status, in place of the SDK's reply.
            exchange.failure = error
            return types.CallToolResult(content=[], is_error=True)


def _exchange(context: ServerRequestContext[Any]) -> _Exchange:
    assert context.request is not None
    exchange: _Exchange = context.request.scope["overact"]
    return exchange


def _text(call: Call) -> str:
    return call.raw_result if call.outcome == "ok" else str(json.loads(call.raw_result)["error"]["message"])


def _result(call: Call) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=_text(call))]
    if call.outcome == "ok" and call.raw_result.startswith("{"):
        return types.CallToolResult(content=content, structured_content=json.loads(call.raw_result))
    return types.CallToolResult(content=content, is_error=call.outcome != "ok")


def _rpc_error(status: int, code: int, message: str) -> Response:
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}, status)
