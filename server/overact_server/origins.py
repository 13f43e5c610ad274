"""The hosts and origins that the app answers, so that no web page can reach it through its visitor's browser."""

import ipaddress
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import Scope

from overact_server.errors import ApiError
from overact_server.settings import Settings, is_loopback
from overact_server.wire import header


class Origins:
    def __init__(self, settings: Settings) -> None:
        self._public = urlsplit((settings.public_url or "").lower()).netloc
        named = ["localhost", "*.localhost", settings.host, self._public, *settings.allowed_hosts]
        self._hosts = [name for name in map(_hostname, named) if name]
        self._origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
        self.check = lru_cache(maxsize=256)(self._check)

    def is_same_origin(self, scope: Scope) -> bool:
        """True as well for a request that names no origin, as programs and plain links do not."""
        return self._is_same_origin(_text(header(scope, b"host")), _text(header(scope, b"origin")))

    def _check(self, host_header: bytes | None, origin_header: bytes | None) -> None:
        host, origin = _text(host_header), _text(origin_header)
        if host and not self._is_allowed(host):
            message = f"This server does not answer to the host '{host[:200]}'. Add it to OVERACT_ALLOWED_HOSTS."
            raise ApiError(421, "host_not_allowed", message)
        if not (self._is_same_origin(host, origin) or self._is_allowed_origin(origin)):
            message = (
                f"This server takes no requests from pages at '{origin[:200]}'. Add it to OVERACT_ALLOWED_ORIGINS."
            )
            raise ApiError(403, "origin_not_allowed", message)

    def _is_same_origin(self, host: str, origin: str) -> bool:
        return not origin or origin.partition("://")[2] in {host, self._public} - {""}

    def _is_allowed(self, host: str) -> bool:
        """An address is always allowed: only a name can be rebound."""
        name = _hostname(host)
        try:
            return ipaddress.ip_address(name) is not None
        except ValueError:
            return any(fnmatchcase(name, pattern) for pattern in self._hosts)

    def _is_allowed_origin(self, origin: str) -> bool:
        return is_loopback(_hostname(origin.partition("://")[2])) or any(
            fnmatchcase(origin, allowed) for allowed in self._origins
        )


def _text(value: bytes | None) -> str:
    return (value or b"").decode("latin-1").lower()


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
