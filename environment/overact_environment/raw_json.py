"""JSON from outside, which may be too deep, not UTF-8, or hold values that no database or reader accepts."""

import json
import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import msgspec

_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{},'))
_PIECE = 64 * 1024
_REFUSED = (msgspec.DecodeError, UnicodeError)
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class TooDeep(ValueError):
    pass


def parse(raw: bytes, max_depth: int) -> Any:
    """Raises TooDeep, or ValueError with the cause. NaN and lone surrogates get through: see `is_sound`."""
    if _may_be_too_deep(raw, max_depth):
        brackets = (bracket for marks in _marks(raw) for bracket in marks.replace(b",", b""))
        if any(depth > max_depth for depth in accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)):
            raise TooDeep(f"The JSON nests deeper than the limit of {max_depth} levels (OVERACT_MAX_JSON_DEPTH).")
    try:
        return loads(raw.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise ValueError("the text is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg} at character {error.pos + 1}") from None
    except ValueError:
        raise ValueError("a number has too many digits") from None


def plain_object(raw: bytes, max_depth: int) -> dict[str, Any] | None:
    """Quickly, the usual input: one short, sound object. For anything else, `parse` says what it is."""
    if len(raw) > _PIECE or _may_be_too_deep(raw, max_depth):
        return None
    try:
        return _decode_object(raw)
    except _REFUSED:
        return None


def _may_be_too_deep(raw: bytes, max_depth: int) -> bool:
    return raw.count(b"[") + raw.count(b"{") > max_depth


def loads(text: str) -> Any:
    """For JSON that is known to be within the limits. Other threads run while a long text is read."""
    if len(text) > _PIECE:
        return _decode_in_steps(text)
    try:
        return msgspec.json.decode(text)
    except _REFUSED:  # It takes only what is sound.
        return json.loads(text)


def as_logged(value: Any) -> str:
    """`readable` JSON, of data or of JSON in bytes. A number that is not finite becomes null."""
    try:
        return (value if isinstance(value, bytes) else msgspec.json.encode(value)).decode()
    except UnicodeEncodeError:
        return readable(dump(value))


def has_more_values(raw: bytes, limit: int) -> bool:
    """Found without parsing, since small values take thirty times their text in memory."""
    counts = (marks.count(b",") + marks.count(b"[") + marks.count(b"{") for marks in _marks(raw))
    return any(count > limit for count in accumulate(counts))


def _marks(raw: bytes) -> Iterator[bytes]:
    """The brackets and commas outside strings, a piece at a time, so that other threads run in between."""
    text, in_string = raw.replace(b"\\\\", b"").replace(b'\\"', b""), 0
    for start in range(0, len(text), _PIECE):
        parts = text[start : start + _PIECE].translate(None, _NOT_MARKS).split(b'"')
        yield b"".join(parts[in_string::2])
        in_string = (in_string + len(parts) - 1) % 2


def is_sound(value: Any) -> bool:
    """Whether the value can be written as standard JSON in UTF-8."""
    try:
        dump(value).encode()
    except ValueError:
        return False
    return True


def sanitise(value: Any) -> Any:
    """The value with each part that is not sound spelled out as text."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {sanitise(key): sanitise(item) for key, item in value.items()}
    if isinstance(value, list):
        return [sanitise(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def readable(text: str | bytes) -> str:
    """Text that both databases store: NUL, lone surrogates and bytes that are not UTF-8 become escapes."""
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    return data.decode(errors="backslashreplace").replace("\0", "\\u0000")


_decode_in_steps = json.JSONDecoder(object_hook=lambda found: found).decode
"""Each call of the hook lets other threads run. Without one, the parser holds Python's lock to the end."""

dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
