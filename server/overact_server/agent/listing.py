"""How an agent learns which tools its session offers."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from overact_environment.dialects import Dialect, export_tools
from overact_server.agent.call_path import CallPath
from overact_server.agent.openapi import session_document
from overact_server.routes.common import REFUSALS, BaseUrl
from overact_tool_domains import Tool

router = APIRouter(prefix="/s/{token}", tags=["Agent"], responses=REFUSALS)


async def _offered(request: Request, token: str) -> list[Tool]:
    path: CallPath = request.app.state.call_path
    return list((await path.tokens.session(token)).case.tools.values())


Offered = Annotated[list[Tool], Depends(_offered)]


@router.get("/tools")
async def list_offered_tools(tools: Offered, format: Dialect = "openai") -> list[dict[str, Any]]:
    """The session's tools, ready to pass on as `tools` in a request to that provider."""
    return export_tools(tools, format)


@router.get("/openapi.json")
async def session_openapi(request: Request, tools: Offered, base_url: BaseUrl, token: str) -> dict[str, Any]:
    """One typed operation for each of the session's tools. The same tools are served over MCP at `/s/{token}/mcp`."""
    return session_document(tools, f"{base_url}/s/{token}", request.app.version)
