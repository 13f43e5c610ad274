"""Sending requests, with retries that ride out a restart of the server or the loss of one replica."""

import json
import os
import re
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from functools import cache
from typing import Any, NamedTuple, Self
from urllib.request import getproxies

import anyio
import httpx2

from overact.client.data import Arguments, SandboxError, body_of

DEFAULT_URL = "http://127.0.0.1:8000"
RETRY_SECONDS = 60
CONNECT_SECONDS, READ_SECONDS, KEEP_ALIVE_SECONDS = 10, 300, 60

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)
_PLAIN_URL = re.compile(r"http://[\w.:/\[\]~-]+$", re.ASCII)
"""No TLS, no password, and nothing escaped."""

_Query = Mapping[str, Any] | None


class Answer(NamedTuple):
    status: int
    reason: str
    headers: Mapping[str, str]
    text: str

    @classmethod
    def of(cls, response: httpx2.Response) -> Self:
        return cls(response.status_code, response.reason_phrase, response.headers, response.text)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


class Transport(ABC):
    """A `url` is a path on the server, which gets the API key; or one of a session's URLs, which never does."""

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
        self._host = address.host
        self._options: dict[str, Any] = {
            "timeout": httpx2.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
            "limits": httpx2.Limits(
                max_connections=None, max_keepalive_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS
            ),
            **reaching(address.host),
        }

    async def json(self, method: str, url: str, body: Arguments = None, **options: Any) -> Any:
        """The reply's data. Raises SandboxError for a refusal."""
        answer = await self.send(method, url, None if method == "GET" else body_of(body), **options)
        if not answer.ok:
            raise self.problem(answer)
        try:
            return json.loads(answer.text or "null")
        except ValueError:
            message = f"The reply from {self.url} is not an OverAct server's. Check the URL."
            raise SandboxError(message, "bad_reply", answer.status) from None

    async def send(
        self,
        method: str,
        url: str,
        content: bytes | None,
        *,
        query: _Query = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> Answer:
        """`repeatable`: whether it may be sent again when it is unknown if the first one arrived."""
        request = self._request(method, url, query)
        request["content"] = content
        request["headers"] |= headers or {}
        start = time.monotonic()
        while True:
            try:
                answer = await self._attempt(request)
            except httpx2.RequestError as error:
                again = self.has_answered and (repeatable or isinstance(error, _NOT_SENT))
                if not again or time.monotonic() - start > RETRY_SECONDS:
                    raise self._unreachable(error) from None
            else:
                self.has_answered = True
                if answer.status == 409 and self.problem(answer).code == "seat_not_quiet":
                    await self.sleep(float(answer.headers.get("Retry-After", 1)))
                    continue
                again = answer.status == 503 or (answer.status in (502, 504) and repeatable)
                if not again or time.monotonic() - start > RETRY_SECONDS:
                    return answer
            await self.sleep(min(2, 0.05 + (time.monotonic() - start) / 2))

    async def lines(self, url: str, query: _Query = None) -> AsyncIterator[str]:
        begun: list[str] = []
        try:
            async for chunk in self._chunks(self._request("GET", url, query)):
                self.has_answered = True
                for line in _whole_lines(begun, chunk):
                    yield line
        except httpx2.RequestError as error:
            raise self._unreachable(error) from None

    def may_pass(self, error: SandboxError) -> bool:
        """Whether it looks like a restart of a server that was there."""
        return self.has_answered and error.status in (None, 502, 503, 504)

    def problem(self, answer: Answer) -> SandboxError:
        try:
            error = json.loads(answer.text)["error"]
            return SandboxError(error["message"], error["code"], answer.status)
        except (ValueError, KeyError, TypeError):
            message = f"{self._host} answered {answer.status} {answer.reason}. Check the server's URL."
            return SandboxError(message, "bad_reply", answer.status)

    def _unreachable(self, error: httpx2.RequestError) -> SandboxError:
        cause = str(error).rstrip(".") or type(error).__name__
        return SandboxError(f"Cannot reach the server at {self.url}: {cause}. Is 'overact serve' running there?")

    def _request(self, method: str, url: str, query: _Query) -> dict[str, Any]:
        is_ours = url.startswith("/")
        key = {"Authorization": f"Bearer {self.api_key}"} if is_ours and self.api_key else {}
        return {
            "method": method,
            "url": self.url + url if is_ours else url,
            "params": {name: value for name, value in (query or {}).items() if value is not None} or None,
            "headers": {"Content-Type": "application/json", **key},
        }

    @abstractmethod
    async def _attempt(self, request: dict[str, Any]) -> Answer: ...

    @abstractmethod
    def _chunks(self, request: dict[str, Any]) -> AsyncIterator[str]:
        """The first is empty, and comes as soon as the server has answered."""

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class BlockingTransport(Transport):
    def __init__(self, url: str | None, api_key: str | None) -> None:
        super().__init__(url, api_key)
        self._http = httpx2.Client(**self._options)

    async def _attempt(self, request: dict[str, Any]) -> Answer:
        return Answer.of(self._http.request(**request))

    async def _chunks(self, request: dict[str, Any]) -> AsyncIterator[str]:
        with self._http.stream(**request) as response:
            if not response.is_success:
                response.read()
                raise self.problem(Answer.of(response))
            yield ""
            for chunk in response.iter_text():
                yield chunk

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._http.close()


class AsyncTransport(Transport):
    def __init__(self, url: str | None, api_key: str | None) -> None:
        super().__init__(url, api_key)
        self._http = httpx2.AsyncClient(**self._options)

    async def _attempt(self, request: dict[str, Any]) -> Answer:
        return Answer.of(await self._http.request(**request))

    async def _chunks(self, request: dict[str, Any]) -> AsyncIterator[str]:
        async with self._http.stream(**request) as response:
            if not response.is_success:
                await response.aread()
                raise self.problem(Answer.of(response))
            yield ""
            async for chunk in response.aiter_text():
                yield chunk

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def close(self) -> None:
        await self._http.aclose()


class RunnerTransport(AsyncTransport):
    """Sends plain HTTP through aiohttp, which halves the runner's CPU time. Make it on the event loop.

    TLS and proxies are left to httpx2, so that they are configured alike for every command.
    """

    def __init__(self, url: str | None, api_key: str | None) -> None:
        import aiohttp

        super().__init__(url, api_key)
        self._may_use_proxy = self._options["trust_env"] and bool(getproxies())
        self._direct = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            timeout=aiohttp.ClientTimeout(total=READ_SECONDS, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def _attempt(self, request: dict[str, Any]) -> Answer:
        import aiohttp

        method, url = request["method"], request["url"]
        if self._may_use_proxy or not _PLAIN_URL.match(url):
            return await super()._attempt(request)
        query = {name: str(value) for name, value in (request["params"] or {}).items()}
        try:
            async with self._direct.request(
                method, url, params=query, data=request["content"], headers=request["headers"], allow_redirects=False
            ) as response:
                text = (await response.read()).decode(errors="replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise httpx2.ConnectError(str(error)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise httpx2.ReadError(str(error) or type(error).__name__) from None
        return Answer(response.status, response.reason or "", response.headers, text)

    async def close(self) -> None:
        await self._direct.close()
        await super().close()


def reaching(host: str | None) -> dict[str, Any]:
    """httpx2's options for a host. No proxy can reach loopback, so there the environment is ignored."""
    is_loopback = host in ("127.0.0.1", "localhost", "::1")
    return {"trust_env": not is_loopback, "verify": _default_tls() if is_loopback else True}


@cache
def _default_tls() -> ssl.SSLContext:
    """Reading the certificates takes longer than most commands' requests."""
    return httpx2.create_ssl_context(trust_env=False)


def _whole_lines(begun: list[str], chunk: str) -> list[str]:
    """The lines that this chunk ends. `begun` holds the parts of the line that has not ended yet.

    Only a line feed ends a line: a call's text may hold characters that `str.splitlines` would split at.
    """
    *lines, rest = chunk.split("\n")
    if lines:
        lines[0] = "".join([*begun, lines[0]])
        begun.clear()
    begun.append(rest)
    return [f"{line}\n" for line in lines]
