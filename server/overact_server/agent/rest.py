"""Tool calls over REST. They bypass FastAPI's routing and validation, which would drop bad calls unrecorded."""

from starlette.types import Receive, Scope, Send

from overact_environment.calls import KEPT_OF_OVERSIZED
from overact_server.agent.call_path import HTTP_STATUS, CallPath
from overact_server.errors import ApiError
from overact_server.wire import header, read_body


async def call_tool(path: CallPath, token: str, name: str, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["method"] != "POST":
        raise ApiError(
            405, "method_not_allowed", "Call a tool with POST, and its arguments as the body.", {"Allow": "POST"}
        )
    # The body comes first: uvicorn drops one that is still unread when its client hangs up.
    body, oversized = await read_body(scope, receive, path.settings.max_call_bytes, start=KEPT_OF_OVERSIZED)
    call = await path.call(token, "rest", name, body, key=header(scope, b"idempotency-key"), oversized=oversized)
    content = call.raw_result.encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": HTTP_STATUS[call.outcome], "headers": headers})
    await send({"type": "http.response.body", "body": content})
