"""Tokens and keys. Their prefixes make them easy to find, and so to keep out of exports."""

import hashlib
import re
import secrets

_SECRET = re.compile(r"oa[sk]_[0-9a-f]{40}")
_USABLE_KEY = re.compile(r"(?!.*[\"\\])[ -~]{16,}")

KEY_RULE = "it needs 16 or more printable ASCII characters, and no double quote or backslash"


def new_token() -> str:
    return f"oas_{secrets.token_hex(20)}"


def new_key() -> str:
    return f"oak_{secrets.token_hex(20)}"


def is_usable_key(key: str) -> bool:
    """Whether a key of the operator's own survives a header, and looks the same in JSON, where it is redacted."""
    return _USABLE_KEY.fullmatch(key) is not None


def digest(key: str) -> str:
    """Keys are random and long, so a plain hash is enough."""
    return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()


def redacted(text: str, admin_key: str | None = None) -> str:
    return _SECRET.sub("[redacted]", text.replace(admin_key, "[redacted]") if admin_key else text)
