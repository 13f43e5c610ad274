"""What the routes share: who is asking, where the server is, and how a body is read."""

from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response, Security
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from overact_environment import raw_json
from overact_server.errors import ApiError
from overact_server.sandbox import Sandbox
from overact_server.shapes import Error
from overact_server.store.keys import Viewer, identify
from overact_server.store.paging import Paging
from overact_server.store.sessions import weight_of
from overact_server.wire import header

LIGHT = 256 * 1024
"""The characters that a request may take in, from its body and its sessions, without waiting for a heavy turn."""
_PARSED_AT_ONCE = 16 * 1024
"""A longer body is parsed in a thread, so that other requests do not wait for it."""
_LONGEST_KEPT_REPLY = 1024 * 1024
_MOST_VALUES = 1_000_000
_MOST_FIELDS = 1000
_HAS_TURN = "overact.has_turn"

_bearer = HTTPBearer(auto_error=False, description="An API key. None is needed on loopback until the first is made.")
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Security(_bearer)]


async def _sandbox(request: Request) -> Sandbox:
    sandbox: Sandbox = request.app.state.sandbox
    return sandbox


Hosted = Annotated[Sandbox, Depends(_sandbox)]


def cookie_name(request: Request, holds: str = "key") -> str:
    """A browser shares cookies between the ports of a host, so each server has names of its own."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"overact_{holds}_{port}" if port.isascii() and port.isdigit() else f"overact_{holds}"


async def _key(request: Request, bearer: _Bearer) -> str | None:
    """The dashboard's cookie counts only on its own pages' requests. SameSite alone would not tell ports apart."""
    if bearer:
        return bearer.credentials
    is_own = request.app.state.origins.is_same_origin(request.scope)
    return request.cookies.get(cookie_name(request)) if is_own else None


GivenKey = Annotated[str | None, Depends(_key)]


# These two take the request itself, since FastAPI spends longer on each further dependency than they do.
async def _viewer(request: Request, bearer: _Bearer) -> Viewer:
    return await run_in_threadpool(identify, await _sandbox(request), await _key(request, bearer))


async def _base_url(request: Request) -> str:
    return ((await _sandbox(request)).settings.public_url or str(request.base_url)).rstrip("/")


Asker = Annotated[Viewer, Depends(_viewer)]
BaseUrl = Annotated[str, Depends(_base_url)]
Paged = Annotated[Paging, Query()]


class _ParsedRequest(Request):
    """Hands FastAPI a body that is already parsed. It would parse it again, on the event loop."""

    value: Any

    async def body(self) -> bytes:
        return b"{}"  # FastAPI only asks whether there is one.

    async def json(self) -> Any:
        return self.value


def owner_of(request: Request) -> str | None:
    """Whose turn a request takes. Finding the key's team would need a thread and a connection."""
    given = request.path_params.get("token") or request.headers.get("authorization")
    return given or request.cookies.get(cookie_name(request))


@asynccontextmanager
async def in_turn(request: Request, size: int = 0, session_ids: Collection[str] = ()) -> AsyncIterator[None]:
    """Wait for a turn, if this many characters and what these sessions have stored make the request heavy."""
    sandbox, owner = await _sandbox(request), owner_of(request)
    if session_ids and size <= LIGHT:
        async with sandbox.weighing.take(owner):
            size += await run_in_threadpool(weight_of, sandbox.database, session_ids)
    turns = sandbox.heavy if size > LIGHT else sandbox.reading if request.method == "GET" else None
    if turns is None or request.scope.get(_HAS_TURN):
        yield
        return
    async with turns.take(owner):
        request.scope[_HAS_TURN] = True
        yield


class BoundedRoute(APIRoute):
    """Reads a body as JSON whatever its Content-Type, within the limits, and in a form that can be stored.

    A heavy request waits for its turn, with its body on disk. A large reply waits there for its reader.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        respond = super().get_route_handler()

        async def handle(request: Request) -> Response:
            response = await respond(request)
            is_large = len(getattr(response, "body", b"")) > _LONGEST_KEPT_REPLY
            return await run_in_threadpool(_from_disk, response) if is_large else response

        async def with_body(request: Request, file: IO[bytes], size: int, max_depth: int) -> Response:
            parsed = _ParsedRequest(request.scope, request.receive)
            file.seek(0)
            if size <= _PARSED_AT_ONCE:
                parsed.value = _parse(file.read(), max_depth)
            else:
                parsed.value = await run_in_threadpool(lambda: _parse(file.read(), max_depth))
            return await handle(parsed)

        async def bounded(request: Request) -> Response:
            sandbox, session_id = await _sandbox(request), request.path_params.get("session_id")
            session_ids = [session_id] if session_id else []
            if not self.body_field:
                async with in_turn(request, 0, session_ids):
                    return await handle(request)
            headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            with SpooledTemporaryFile(LIGHT) as file:
                await save_body(request, file, sandbox.settings.max_finish_bytes, "OVERACT_MAX_FINISH_BYTES")
                async with in_turn(request, file.tell(), session_ids):
                    return await with_body(request, file, file.tell(), sandbox.settings.max_json_depth)

        return bounded


def _from_disk(response: Response) -> Response:
    """With no room there, the reply stays in memory."""
    with suppress(OSError), ExitStack() as stack:
        file = stack.enter_context(TemporaryFile())
        file.write(response.body)
        file.seek(0)
        stack.pop_all()
        return StreamingResponse(_pieces(file), response.status_code, response.headers)
    return response


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, LIGHT), b"")


async def save_body(request: Request, file: IO[bytes], limit: int, setting: str) -> None:
    def check(size: int) -> None:
        if size > limit:
            raise ApiError(413, "too_large", f"The body is larger than the limit of {limit:,} bytes ({setting}).")

    declared = header(request.scope, b"content-length") or b""
    check(int(declared) if declared.isdigit() else 0)
    async for chunk in request.stream():
        check(size := file.tell() + len(chunk))
        try:
            if size <= LIGHT:
                file.write(chunk)
            else:
                await run_in_threadpool(file.write, chunk)
        except OSError:
            message = "The server has no room for this body in its temporary folder (TMPDIR). Try again shortly."
            raise ApiError(503, "no_room", message, {"Retry-After": "1"}) from None


def _parse(body: bytes, max_depth: int) -> Any:
    if len(body) > _MOST_VALUES and raw_json.has_more_values(body, _MOST_VALUES):
        raise ApiError(413, "too_large", f"The body holds more than the limit of {_MOST_VALUES:,} JSON values.")
    try:
        value = raw_json.parse(body.strip() or b"{}", max_depth)
    except raw_json.TooDeep as error:
        raise ApiError(413, "too_large", str(error)) from None
    except ValueError as error:
        raise ApiError(422, "invalid_request", f"The body is not valid JSON: {error}.") from None
    value = {} if value is None else value
    if isinstance(value, dict) and len(value) > _MOST_FIELDS:
        raise ApiError(422, "invalid_request", f"The body has {len(value):,} fields. /docs lists those that it takes.")
    return raw_json.sanitise(value) if len(body) > _PARSED_AT_ONCE or not raw_json.is_sound(value) else value


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "Refused. The message names the cause."},
    503: {"model": Error, "description": "The database is unavailable."},
}


def streaming(media_type: str) -> dict[str, Any]:
    """A route's options. Given a response class with this type, FastAPI would document the errors with it too."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {"schema": {"type": "string"}}}}}}


def v1_router(tag: str) -> APIRouter:
    """Every route of it needs a key, once any key exists."""
    return APIRouter(
        prefix="/v1", tags=[tag], route_class=BoundedRoute, dependencies=[Depends(_viewer)], responses=REFUSALS
    )
