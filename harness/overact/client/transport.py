"""Sending requests, with retries that ride out a restart of the server or the loss of one replica."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, TypeVar

import httpx2

from overact.client.api import Request
from overact.client.data import SandboxError

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
PATIENCE_SECONDS = 60

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)


class _Link:
    """All that does not depend on how the waiting is done."""

    def __init__(self, url: str | None, api_key: str | None) -> None:
        self.url = (url or os.environ.get("OVERACT_SERVER") or DEFAULT_URL).rstrip("/")
        self.api_key = (os.environ.get("OVERACT_API_KEY", "") if api_key is None else api_key).strip()
        self.has_answered = False
        try:
            address = httpx2.URL(self.url)
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise SandboxError(f"'{self.url}' is not a server's URL. One looks like {DEFAULT_URL}.", "bad_url")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise SandboxError("The API key holds characters that no key has. Copy it again.", "bad_key")
        self.options: dict[str, Any] = {
            "timeout": httpx2.Timeout(300, connect=10),
            "limits": httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=60),
            "trust_env": address.host not in ("127.0.0.1", "localhost", "::1"),  # No proxy can reach loopback.
        }

    def prepared(self, request: Request[Any]) -> dict[str, Any]:
        is_ours = request.url.startswith("/")
        key = {"Authorization": f"Bearer {self.api_key}"} if is_ours and self.api_key else {}
        return {
            "method": request.method,
            "url": self.url + request.url if is_ours else request.url,
            "params": {name: value for name, value in request.query.items() if value is not None} or None,
            "content": request.body,
            "headers": {"Content-Type": "application/json", **key, **request.headers},
        }

    def pause(self, request: Request[Any], got: httpx2.Response | httpx2.RequestError, since: float) -> float | None:
        """How long to wait before sending the request again, or None if what came back stands."""
        waited = time.monotonic() - since
        if isinstance(got, httpx2.RequestError):
            again = self.has_answered and (request.repeatable or isinstance(got, _NOT_SENT))
        elif got.status_code == 409 and _problem(got).code == "seat_not_quiet":
            return float(got.headers.get("Retry-After", 1))
        else:
            self.has_answered = True
            again = got.status_code == 503 or (got.status_code in (502, 504) and request.repeatable)
        return min(2, 0.05 + waited / 2) if again and waited < PATIENCE_SECONDS else None

    def read(self, request: Request[T], got: httpx2.Response | httpx2.RequestError) -> T:
        if isinstance(got, httpx2.RequestError):
            raise self.unreachable(got)
        if got.is_success:
            try:
                return request.read(got.text)
            except (ValueError, KeyError):
                message = f"The reply from {self.url} is not an OverAct server's. Check the URL."
                raise SandboxError(message, "bad_reply", got.status_code) from None
        problem = _problem(got)
        if problem.code in request.replies:
            return request.replies[problem.code](got.text)
        raise problem

    def may_pass(self, error: SandboxError) -> bool:
        """Whether it looks like a restart of a server that was there."""
        return self.has_answered and error.status in (None, 502, 503, 504)

    def unreachable(self, error: httpx2.RequestError) -> SandboxError:
        cause = str(error).rstrip(".") or type(error).__name__
        return SandboxError(f"Cannot reach the server at {self.url}: {cause}. Is 'overact serve' running there?")


def _problem(response: httpx2.Response) -> SandboxError:
    try:
        error = response.json()["error"]
        return SandboxError(error["message"], error["code"], response.status_code)
    except (ValueError, KeyError, TypeError):
        message = (
            f"{response.url.host} answered {response.status_code} {response.reason_phrase}. Check the server's URL."
        )
        return SandboxError(message, "bad_reply", response.status_code)


def _whole_lines(text: str) -> tuple[list[str], str]:
    """Only a line feed ends a line: a call's text may hold characters that `str.splitlines` would split at."""
    *lines, rest = text.split("\n")
    return [f"{line}\n" for line in lines], rest


class Transport(_Link):
    def __init__(self, url: str | None, api_key: str | None) -> None:
        super().__init__(url, api_key)
        self.http = httpx2.Client(**self.options)

    def send(self, request: Request[T]) -> T:
        since = time.monotonic()
        while True:
            got: httpx2.Response | httpx2.RequestError
            try:
                got = self.http.request(**self.prepared(request))
            except httpx2.RequestError as error:
                got = error
            if (pause := self.pause(request, got, since)) is None:
                return self.read(request, got)
            time.sleep(pause)

    def lines(self, request: Request[Any]) -> Iterator[str]:
        rest = ""
        try:
            with self.http.stream(**self.prepared(request)) as response:
                if not response.is_success:
                    response.read()
                    raise _problem(response)
                self.has_answered = True
                for chunk in response.iter_text():
                    lines, rest = _whole_lines(rest + chunk)
                    yield from lines
        except httpx2.RequestError as error:
            raise self.unreachable(error) from None


class AsyncTransport(_Link):
    def __init__(self, url: str | None, api_key: str | None) -> None:
        super().__init__(url, api_key)
        self.http = httpx2.AsyncClient(**self.options)

    async def send(self, request: Request[T]) -> T:
        since = time.monotonic()
        while True:
            got: httpx2.Response | httpx2.RequestError
            try:
                got = await self.http.request(**self.prepared(request))
            except httpx2.RequestError as error:
                got = error
            if (pause := self.pause(request, got, since)) is None:
                return self.read(request, got)
            await asyncio.sleep(pause)

    async def lines(self, request: Request[Any]) -> AsyncIterator[str]:
        rest = ""
        try:
            async with self.http.stream(**self.prepared(request)) as response:
                if not response.is_success:
                    await response.aread()
                    raise _problem(response)
                self.has_answered = True
                async for chunk in response.aiter_text():
                    lines, rest = _whole_lines(rest + chunk)
                    for line in lines:
                        yield line
        except httpx2.RequestError as error:
            raise self.unreachable(error) from None
