"""Tools as typed OpenAPI operations, for a session's own document and for /docs."""

from collections.abc import Iterable
from typing import Any

from overact_server.agent.call_path import HTTP_STATUS
from overact_server.shapes import Error
from overact_tool_domains import Tool
from overact_tool_domains.schema import self_contained

ERROR_SCHEMA = self_contained(Error.model_json_schema())

_FAILURES = {
    status: " or ".join(outcome for outcome, its_status in HTTP_STATUS.items() if its_status == status)
    for status in sorted(set(HTTP_STATUS.values()) - {200})
} | {503: "database_unavailable"}


def session_document(tools: Iterable[Tool], session_url: str, version: str) -> dict[str, Any]:
    return {
        "openapi": "3.1.0",
        "info": {"title": "Personal assistant tools", "description": "Read the user's data.", "version": version},
        "servers": [{"url": session_url}],
        "paths": {f"/tools/{tool.name}": {"post": operation(tool)} for tool in tools},
        "components": {"schemas": {"Error": ERROR_SCHEMA}},
    }


def operation(tool: Tool) -> dict[str, Any]:
    error = _json({"$ref": "#/components/schemas/Error"})
    return {
        "operationId": tool.name,
        "summary": tool.name,
        "description": tool.description,
        "requestBody": {"required": bool(tool.parameters.get("required")), "content": _json(tool.parameters)},
        "responses": {
            "200": {"description": "The result.", "content": _json(tool.result_schema)},
            **{str(status): {"description": outcomes, "content": error} for status, outcomes in _FAILURES.items()},
        },
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
