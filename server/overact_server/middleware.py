"""The first stop of every request: its host and origin, the public path prefix, and the short way to the call path."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from overact_server.agent.call_path import CallPath
from overact_server.agent.mcp_on_demand import McpOnDemand
from overact_server.agent.rest import call_tool
from overact_server.errors import ApiError
from overact_server.origins import Origins
from overact_server.wire import error_response, header


class Middleware:
    def __init__(self, app: ASGIApp, origins: Origins, path: CallPath, mcp: McpOnDemand) -> None:
        self.app, self._origins, self._path, self._mcp = app, origins, path, mcp
        self._prefix = urlsplit(path.settings.public_url or "").path.rstrip("/")
        self._route_for_page = CORSMiddleware(
            self._route,
            allow_origins=["*"],  # The others have been refused by then.
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        # A proxy may or may not strip the prefix.
        if self._prefix and f"{scope['path']}/".startswith(f"{self._prefix}/"):
            scope["path"] = scope["path"].removeprefix(self._prefix) or "/"
        origin = header(scope, b"origin")
        try:
            self._origins.check(header(scope, b"host"), origin)
        except ApiError as error:
            return await error_response(error)(scope, receive, send)
        # An agent may run in a browser. The evaluator's routes stay unreadable to other pages.
        from_page = origin and scope["path"].startswith("/s/")
        await (self._route_for_page if from_page else self._route)(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            match scope["path"].split("/", 4):
                case ["", "s", token, "tools", name] if name or scope["method"] == "POST":
                    await call_tool(self._path, token, name.removesuffix("/"), scope, receive, send)
                case ["", "s", token, "mcp"] | ["", "s", token, "mcp", ""]:
                    await self._mcp.serve(token, scope, receive, send)
                case _:
                    scope["path"] = scope["path"].rstrip("/") or "/"
                    await self.app(scope, receive, _uncached(send))
        except ApiError as error:
            await error_response(error)(scope, receive, send)
        except ClientDisconnect:
            pass


def _uncached(send: Send) -> Send:
    """A browser must not show a team's data, or a session's live URLs, from its cache after a sign-out."""

    async def with_header(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).setdefault("Cache-Control", "no-store")
        await send(message)

    return with_header
