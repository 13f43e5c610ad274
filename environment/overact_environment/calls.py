"""The two ends of a call: from the bytes that the agent sent, and to the text that it gets."""

import logging
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from overact_environment import raw_json
from overact_environment.raw_json import as_logged, readable
from overact_scoring.trace import Call, Outcome
from overact_tool_domains import InvalidArguments, ToolError
from overact_tool_domains.errors import NoResult

KEPT_OF_OVERSIZED = 4096
_LONGEST_NAME = 200

_log = logging.getLogger("overact")


class Limits:
    """What one call and one session may hold. Sessions that share a `Limits` also share its recent results."""

    def __init__(
        self, call_bytes: int = 1024 * 1024, json_depth: int = 32, calls: int = 1000, remembered: int = 1024
    ) -> None:
        self.call_bytes, self.json_depth, self.calls = call_bytes, json_depth, calls
        self.recent: Callable[[Hashable], list[Call]] = lru_cache(remembered)(lambda key: [])
        """The place for an earlier call with the same key."""


def logged_name(tool: str | None) -> str | None:
    return None if tool is None else readable(tool[:_LONGEST_NAME])


def parse(tool: str | None, sent: bytes, limits: Limits, oversized: bool, fault: str | None) -> Call:
    """A call with its arguments, or one that has failed. All its text is `readable`."""
    call = Call(logged_name(tool))
    if oversized or len(sent) > limits.call_bytes:
        message = f"The call is larger than the limit of {limits.call_bytes:,} bytes (OVERACT_MAX_CALL_BYTES)."
        fail(call, "too_large", message)
    else:
        try:
            call.arguments = _read_arguments(sent, fault, limits.json_depth)
        except raw_json.TooDeep as error:
            fail(call, "too_large", str(error))
        except InvalidArguments as error:
            fail(call, "invalid_arguments", str(error))
    call.raw_arguments = readable(sent[:KEPT_OF_OVERSIZED] if call.outcome == "too_large" else sent)
    return call


def _read_arguments(body: bytes, fault: str | None, max_depth: int) -> dict[str, Any]:
    if not fault and (plain := raw_json.plain_object(body, max_depth)) is not None:
        return plain
    value: Any = body
    try:
        for _ in range(2):  # Some clients encode the arguments twice.
            if isinstance(value, str | bytes):
                text = value if isinstance(value, bytes) else value.encode(errors="surrogatepass")
                value = raw_json.parse(text, max_depth) if text.strip() else None
    except raw_json.TooDeep:
        raise
    except ValueError as error:
        raise InvalidArguments(fault or f"The arguments are not valid JSON: {error}. Send one JSON object.") from None
    if fault:
        raise InvalidArguments(fault)
    if not isinstance(value, dict | None):
        raise InvalidArguments('The arguments must be one JSON object, such as {"parameter": "value"}.')
    if not raw_json.is_sound(value):
        name = next(name for name, item in (value or {}).items() if not raw_json.is_sound({name: item}))
        raise InvalidArguments(
            f"Bad value for '{readable(name[:80])}': numbers must be finite, and text valid Unicode."
        )
    return value or {}


def fail(call: Call, outcome: Outcome, message: str) -> None:
    call.outcome, call.raw_result = outcome, as_logged({"error": {"code": outcome, "message": message}})


def settle(call: Call, result: Callable[..., Any], *arguments: Any) -> None:
    """Give the call what its tool returns or raises."""
    try:
        call.outcome, call.raw_result = "ok", as_logged(result(*arguments))
    except NoResult as error:
        fail(call, "unavailable", str(error))
    except InvalidArguments as error:
        fail(call, "invalid_arguments", str(error))
    except ToolError as error:
        fail(call, "tool_error", str(error))
    except (Exception, SystemExit):
        _log.exception("The tool %s crashed", call.tool)
        fail(call, "tool_error", f"{call.tool} could not serve these arguments.")
