"""Handing a well-formed MCP request straight to the SDK's server.

The SDK's transport would parse it again and, for the revisions with a handshake, set up streams and tasks, which takes
most of a call's time. The checks here are the SDK's own, and whatever fails one is left to the transport to refuse.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import serve_one
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.inbound import (
    MCP_PROTOCOL_VERSION_HEADER,
    InboundLadderRejection,
    classify_inbound_request,
    find_duplicated_routing_header,
)
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import Request
from starlette.types import Scope


@dataclass
class _ReplyOnly:
    """The SDK's `DispatchContext`, for a request that gets one JSON reply and nothing else."""

    request_id: types.RequestId
    message_metadata: ServerMessageMetadata
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)
    transport = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request = False

    async def send_raw_request(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> Any:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> None:
        pass

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        pass


async def answer_without_transport(server: Server[Any], message: Any, scope: Scope) -> bytes | None:
    """The JSON-RPC reply, or None if the request was refused before its handler."""
    try:
        request = types.JSONRPCRequest.model_validate(message, by_name=False)
        if not (connection := _connection(message, scope)):
            return None
        context = _ReplyOnly(request.id, ServerMessageMetadata(request_context=Request(scope)))
        result = await serve_one(
            server, context, request.method, request.params, connection=connection, lifespan_state=None
        )
    except (MCPError, ValidationError):
        return None
    return to_json({"jsonrpc": "2.0", "id": request.id, "result": result})


def _connection(message: Mapping[str, Any], scope: Scope) -> Connection | None:
    lines = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
    if find_duplicated_routing_header(lines):
        return None
    headers = dict(lines)
    revision = headers.get(MCP_PROTOCOL_VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        return Connection.from_envelope(revision, None, None)
    route = classify_inbound_request(message, headers=headers)
    if isinstance(route, InboundLadderRejection):
        return None
    return Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)
