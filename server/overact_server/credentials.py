"""Tokens and keys. Their prefixes make them easy to find, and so to keep out of exports."""

import hashlib
import re
import secrets

_SECRET = re.compile(r"oa[sk]_[0-9a-f]{40}")


def new_token() -> str:
    return f"oas_{secrets.token_hex(20)}"


def new_key() -> str:
    return f"oak_{secrets.token_hex(20)}"


def digest(key: str) -> str:
    """Keys are random and long, so a plain hash is enough."""
    return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()


def redacted(text: str, admin_key: str | None = None) -> str:
    return _SECRET.sub("[redacted]", text.replace(admin_key, "[redacted]") if admin_key else text)
