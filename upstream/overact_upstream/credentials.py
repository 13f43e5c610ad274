"""What in an operator's config may be a credential, and keeping it out of results, errors and agents' environments."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "***"
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|credential|auth(?!or(?!i))|cookie|(?<![a-z])(pat|pass)\b", re.I)

_SHORTEST = 4
_SHORTEST_UNNAMED = 8
_KEY_LIKE = re.compile(r"(?=[a-z_-]*\d)(?=[\d_-]*[a-z])[\w-]{20,}={0,2}", re.I)
_PLAIN = re.compile(r"(?:[~.]{0,2}[/\\]|[a-z]:[/\\]|\w+://).*|[a-z /]+|[\d.:]+|\w+/[\w.+-]+", re.I)
"""A path, a URL, words, an address or a media type."""
_SETTING_NAME = re.compile(r"region|zone|model|version|host|user|name|mail|lang|locale|project|bucket", re.I)
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){2,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_USER = re.compile(r"://([^/:@]*)(?::([^/]*))?@")
_PAIR = re.compile(r"(?:^|[?&; ])-*([\w.-]+)(?:=|: ?(?!//))([^&;]+)")

_known: set[str] = set()
"""Those of every config that this process has read."""


def secrets_in(named: Mapping[str, str], words: Iterable[str]) -> frozenset[str]:
    """In variables and headers, and in a command's words or a URL. Each in the forms in which it travels."""
    found = {secret for name, value in named.items() for secret in _in_value(name, value, _SHORTEST_UNNAMED)}
    previous = ""
    for word in words:
        found.update(_in_value(previous if previous.startswith("-") and "=" not in previous else "", word, None))
        previous = word
    forms = (form for one in found if len(one) >= _SHORTEST for form in (one, quote(one, ""), json.dumps(one)[1:-1]))
    secrets = frozenset(forms)
    _known.update(secrets)
    return secrets


def _in_value(name: str, value: str, shortest_unnamed: int | None) -> Iterator[str]:
    is_odd = shortest_unnamed and len(value) >= shortest_unnamed and not _PLAIN.fullmatch(value)
    is_odd = is_odd and not _SETTING_NAME.search(name)
    if (SECRET_NAME.search(name) or is_odd or _KEY_LIKE.fullmatch(value)) and not _is_setting(value):
        yield from (value, re.sub(r"^(?i:bearer|basic|token) +", "", value))
    for user, password in _USER.findall(value):
        yield from (password or user, unquote(password or user))
        yield b64encode(unquote(f"{user}:{password}").encode()).decode()
    for key, item in _PAIR.findall(value):
        yield from _in_value(key, unquote(item), None)
    if "://" in value:
        yield from filter(_KEY_LIKE.fullmatch, value.partition("?")[0].split("/")[3:])


def _is_setting(value: str) -> bool:
    return value.lower() in ("true", "false", "none") or os.path.exists(value)


def inheritable(environment: Mapping[str, str]) -> dict[str, str]:
    """What a server on stdio gets of our environment: all but our own settings, and what is named as a credential."""
    return {
        name: value
        for name, value in environment.items()
        if not name.startswith("OVERACT_") and not (SECRET_NAME.search(name) and not _is_setting(value))
    }


def inherited_secrets(environment: Mapping[str, str]) -> frozenset[str]:
    """The passwords that it gets all the same, in URLs such as a proxy's."""
    passwords = (password for value in inheritable(environment).values() for _, password in _USER.findall(value))
    return frozenset(form for one in passwords if len(one) >= _SHORTEST_UNNAMED for form in (one, unquote(one)))


def scrubbed(content: Any, secrets: frozenset[str]) -> Any:
    """A piece of JSON, with each secret starred out."""
    ordered = sorted(secrets, key=len, reverse=True)

    def starred(text: str) -> str:
        for secret in ordered:
            text = text.replace(secret, HIDDEN)
        return text

    def scrub(node: Any) -> Any:
        if isinstance(node, dict):
            return {scrub(name): scrub(item) for name, item in node.items()}
        if isinstance(node, list):
            return list(map(scrub, node))
        if not isinstance(node, str):
            return node
        if _BASE64.fullmatch(node) and (clean := starred(data := b64decode(node).decode("latin-1"))) != data:
            return b64encode(clean.encode("latin-1")).decode()
        return starred(node)

    return scrub(content) if secrets else content


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """Without each variable that holds a credential of a suite that this process has loaded."""
    long = [secret for secret in _known if len(secret) >= _SHORTEST_UNNAMED]
    return {
        name: value
        for name, value in environment.items()
        if name in ("PATH", "HOME") or not (value in _known or any(secret in value for secret in long))
    }
