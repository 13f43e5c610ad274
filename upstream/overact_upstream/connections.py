"""One connection to one real server, by the official MCP client, or by FastMCP for an API."""

import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

import httpx2
import pydantic
from mcp import Client, MCPError, types
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from overact_server.settings import is_loopback
from overact_upstream.config import Server

if TYPE_CHECKING:
    from fastmcp.tools import Tool

Json = dict[str, Any]

_KEEPER = Path(__file__).with_name("keeper.py")
_MOST_TOOLS = 2000
_AGENTS_FAULT = (types.INVALID_PARAMS,)
_NOT_AGENTS_FAULT = (401, 407, 408, 429)


class Broken(Exception):
    """The server cannot be used. The message is the cause, as a clause."""


class Connection(Protocol):
    async def tools(self) -> list[Json]: ...

    async def call(self, name: str, arguments: Json) -> Json:
        """As MCP has a result. Any exception is a failure of the server."""


class Line:
    """What a connection leaves behind that tells why it ended."""

    def __init__(self) -> None:
        self.errors: IO[str] | None = None
        self.cause = ""

    @property
    def has_ended(self) -> bool:
        return bool(self.errors and not self.errors.closed and os.fstat(self.errors.fileno()).st_size)


def connect(server: Server, longest_message: int, line: Line) -> AbstractAsyncContextManager[Connection]:
    if server.unset:
        raise Broken(f"set the environment variable {' and '.join(server.unset)}")
    return (_to_api if server.openapi else _over_stdio if server.command else _over_http)(server, longest_message, line)


class _Mcp:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self) -> list[Json]:
        if self._client.server_capabilities.tools is None:
            return []
        page = await self._client.list_tools()
        tools = list(page.tools)
        for _ in range(_MOST_TOOLS):
            if not page.next_cursor or len(tools) > _MOST_TOOLS:
                break
            page = await self._client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        if page.next_cursor or len(tools) > _MOST_TOOLS:
            raise Broken(f"it lists more than {_MOST_TOOLS:,} tools")
        return [_as_json(tool) for tool in tools]

    async def call(self, name: str, arguments: Json) -> Json:
        try:
            return _as_json(await self._client.call_tool(name, arguments))
        except MCPError as error:
            if error.code not in _AGENTS_FAULT:
                raise
            return _refusal(error.message)


@asynccontextmanager
async def _over_stdio(server: Server, longest_message: int, line: Line) -> AsyncIterator[Connection]:
    arguments = ["-E", "-P", str(_KEEPER), str(longest_message), *server.command]
    parameters = StdioServerParameters(command=sys.executable, args=arguments, env=dict(server.env), cwd=server.cwd)
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        line.errors = errors
        try:
            async with Client(stdio_client(parameters, errors), validate_tool_results=False) as client:
                yield _Mcp(client)
        finally:
            errors.seek(0)
            cause, *noise = [text.strip() for text in errors.read().split("\n") if text.strip()] or [""]
            line.cause = f"{cause}, after writing: {' | '.join(noise[-5:])}" if noise else cause


@asynccontextmanager
async def _over_http(server: Server, longest_message: int, line: Line) -> AsyncIterator[Connection]:
    if server.is_sse:
        transport = sse_client(server.url, httpx_client_factory=lambda *_, **__: _http(server, longest_message, line))
        async with Client(transport, validate_tool_results=False) as client:
            yield _Mcp(client)
        return
    async with (
        _http(server, longest_message, line) as http,
        Client(
            streamable_http_client(server.url, http_client=http, max_sse_event_size=longest_message),
            validate_tool_results=False,
        ) as client,
    ):
        yield _Mcp(client)


class _Api:
    def __init__(self, tools: dict[str, "Tool"]) -> None:
        self._tools = tools

    async def tools(self) -> list[Json]:
        keys = ("name", "description", "inputSchema", "annotations")
        listed = (_as_json(tool.to_mcp_tool()) for tool in self._tools.values())
        return [{key: entry[key] for key in keys if key in entry} for entry in listed]

    async def call(self, name: str, arguments: Json) -> Json:
        from fastmcp.exceptions import ValidationError

        if name not in self._tools:
            raise Broken(f"its document no longer has {name}")
        try:
            result = await self._tools[name].run(arguments)
        except httpx2.HTTPStatusError as error:
            if not error.response.is_client_error or error.response.status_code in _NOT_AGENTS_FAULT:
                raise Broken(f"it answered {error.response.status_code} {error.response.reason_phrase}") from None
            return _refusal(f"{error.response.status_code} {error.response.reason_phrase}: {error.response.text}")
        except (ValidationError, ValueError) as error:  # No request can be made of the arguments.
            return _refusal(str(error))
        return {"content": list(map(_as_json, result.content)), "structuredContent": result.structured_content}


@asynccontextmanager
async def _to_api(server: Server, longest_message: int, line: Line) -> AsyncIterator[Connection]:
    try:
        from fastmcp.server.providers.openapi import OpenAPIProvider
    except ImportError:
        raise Broken("OpenAPI needs an extra: pip install 'overact-sandbox[openapi]'") from None

    logging.getLogger("fastmcp").setLevel(logging.CRITICAL)  # It would print pages of what it then raises.

    def annotate(route: Any, tool: Any) -> None:
        tool.annotations = types.ToolAnnotations(read_only_hint=route.method in ("GET", "HEAD"))

    async with _http(server, longest_message, line, base_url=server.url) as http:
        try:
            provider = OpenAPIProvider(
                server.openapi or {},
                http,
                mcp_component_fn=annotate,
                validate_output=False,
                forward_client_headers=False,
            )
        except ValueError as error:
            if not isinstance(error.__cause__, pydantic.ValidationError):
                raise
            problem = error.__cause__.errors()[0]
            raise Broken(
                f"its document is not valid at {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            ) from None
        yield _Api({tool.name: tool for tool in await provider.list_tools()})


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, limit: int, too_long: Callable[[], Exception]) -> None:
        self._stream, self._left, self._too_long = stream, limit, too_long

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._left -= len(chunk)
            if self._left < 0:
                raise self._too_long()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _http(server: Server, longest_message: int, line: Line, base_url: str = "") -> httpx2.AsyncClient:
    """It follows no redirect, so credentials go to the operator's URL alone. The caller sets the time limit."""

    def too_long() -> Exception:
        line.cause = f"it sent a reply of more than {longest_message:,} bytes"
        return httpx2.ReadError(line.cause)

    async def watch(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            line.cause = "" if response.is_success else f"it answered {response.status_code} {response.reason_phrase}"
        if isinstance(response.stream, httpx2.AsyncByteStream) and (base_url or response.request.method == "POST"):
            response.stream = _Bounded(response.stream, longest_message, too_long)

    return httpx2.AsyncClient(
        base_url=base_url,
        headers={"Accept-Encoding": "identity", **server.headers},
        timeout=None,
        event_hooks={"response": [watch]},
        trust_env=not is_loopback(httpx2.URL(server.url).host),
    )


def _refusal(message: str) -> Json:
    return {"content": [{"type": "text", "text": message}], "isError": True}


def _as_json(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))
