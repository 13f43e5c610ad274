"""HTTP to an outside server, be it one of MCP or an API."""

import ipaddress

import httpx2

from overact_upstream.config import Server
from overact_upstream.errors import Broken

FAILURES = (httpx2.HTTPError, httpx2.InvalidURL, Broken)


def client_for(server: Server) -> httpx2.AsyncClient:
    """It follows no redirect, so credentials go to the operator's host alone. The caller sets the time limit."""
    try:
        url = httpx2.URL(server.url)
        if url.scheme not in ("http", "https") or not url.host:
            raise Broken("its URL must start with http:// or https://")
        return httpx2.AsyncClient(
            headers=httpx2.Headers({"Accept-Encoding": "identity"} | dict(server.headers), "utf-8"),
            timeout=None,
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_loopback(url.host),
        )
    except httpx2.InvalidURL:
        raise Broken("its URL is not valid") from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


async def read_body(response: httpx2.Response, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise Broken(f"it sent a reply of more than {max_bytes:,} bytes")
    return bytes(body)


def media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def answered(response: httpx2.Response) -> str:
    target = response.headers.get("location", "").partition("?")[0] if response.is_redirect else ""
    return f"it answered {response.status_code} {response.reason_phrase}".strip() + (target and f", to {target}")


def cause_of(error: Exception) -> str:
    if isinstance(error, Broken):
        return str(error)
    if isinstance(error, httpx2.LocalProtocolError):  # Its message quotes the header.
        return "one of its headers cannot be sent over HTTP"
    start = "it cannot be reached" if isinstance(error, httpx2.ConnectError) else "the connection failed"
    return f"{start}: {str(error) or type(error).__name__}"
