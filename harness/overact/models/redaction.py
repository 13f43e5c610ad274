"""Keeping a provider's key out of all that is stored or shown."""

import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "***"

_SHORTEST_SECRET = 4
_PUBLIC_PARAMETERS = {"api-version"}
_KEY_LIKE = re.compile(r"^sk[-_]|(?=[A-Za-z]*\d)[A-Za-z\d]{16}")
_ECHOED_KEY = re.compile(r"\b(?:sk-|AIza)[\w*.-]{8,}")  # Providers also echo keys with the middle starred out.


def public_url(url: str, key: str) -> str:
    """The URL without its user and password, the values in its query, and any part of its path that may be a key."""
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    path = "/".join(HIDDEN if _is_key(segment, key) else segment for segment in parts.path.rstrip("/").split("/"))
    query = "&".join(
        f"{name}={value if name in _PUBLIC_PARAMETERS else HIDDEN}" if value else HIDDEN
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
    )
    return f"{parts.scheme}://{f'{HIDDEN}@' if user else ''}{host}{path}{f'?{query}' if query else ''}"


def secrets_of(url: str, key: str) -> set[str]:
    """The key and all that `public_url` hides, in each form in which they travel."""
    parts = urlsplit(url)
    found = {key, *(segment for segment in parts.path.split("/") if _is_key(segment, key))}
    found |= {
        value or name
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
        if name not in _PUBLIC_PARAMETERS
    }
    if "@" in parts.netloc:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        found |= {user, password, b64encode(f"{user}:{password}".encode()).decode()}
    return {form for secret in found if len(secret) >= _SHORTEST_SECRET for form in (secret, quote(secret, safe=""))}


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _ECHOED_KEY.sub(HIDDEN, text)


def _is_key(segment: str, key: str) -> bool:
    return bool(_KEY_LIKE.search(segment)) or (len(key) >= 8 and key in segment)
