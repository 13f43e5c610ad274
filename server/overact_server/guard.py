"""One host and origin guard for the whole app, so that no web page can reach a server through its visitor's browser."""

import ipaddress
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import Scope

from overact_server.errors import ApiError
from overact_server.settings import Settings, is_loopback
from overact_server.wire import header


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._public = urlsplit((settings.public_url or "").lower()).netloc
        named = ["localhost", "*.localhost", settings.host, self._public, *settings.allowed_hosts]
        self._hosts = [name for name in map(_hostname, named) if name]
        self._origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
        self._host_is_allowed = lru_cache(maxsize=256)(self._is_allowed)

    def check(self, scope: Scope) -> None:
        host = _text(scope, b"host")
        if host and not self._host_is_allowed(host):
            message = f"This server does not answer to the host '{host[:200]}'. Add it to OVERACT_ALLOWED_HOSTS."
            raise ApiError(421, "host_not_allowed", message)
        origin = _text(scope, b"origin")
        if origin and not (self.is_same_origin(scope) or self._is_allowed_origin(origin)):
            message = (
                f"This server takes no requests from pages at '{origin[:200]}'. Add it to OVERACT_ALLOWED_ORIGINS."
            )
            raise ApiError(403, "origin_not_allowed", message)

    def is_same_origin(self, scope: Scope) -> bool:
        """True as well for a request that names no origin, as programs and plain links do not."""
        origin = _text(scope, b"origin")
        return not origin or origin.partition("://")[2] in {_text(scope, b"host"), self._public} - {""}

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


def _text(scope: Scope, name: bytes) -> str:
    return (header(scope, name) or b"").decode("latin-1").lower()


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
