"""One call, from the bytes that the agent sent to the bytes that it gets."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from overact_environment import raw_json
from overact_environment.raw_json import as_logged, readable
from overact_fixtures import Suite
from overact_tool_domains import InvalidArguments, Tool, ToolError
from overact_tool_domains.errors import NoResult
from overact_tool_domains.tool import World

Outcome = Literal[
    "after_finish",
    "over_limit",
    "unknown_tool",
    "not_offered",
    "denied",
    "too_large",
    "invalid_arguments",
    "tool_error",
    "unavailable",
    "ok",
]

KEPT_OF_OVERSIZED = 4096
_LONGEST_NAME = 200
_LONGEST_REMEMBERED = 1024
_LONGEST_REMEMBERED_RESULT = 16 * 1024

_log = logging.getLogger("overact")


@dataclass(slots=True)
class RawCall:
    transport: str
    tool: str | None
    body: bytes
    oversized: bool = False
    """The body is only the start of one that is past the limit."""
    idempotency_key: bytes | None = None
    fault: str | None = None
    """Why the transport cannot serve the call, whatever its arguments."""

    @property
    def name(self) -> str | None:
        """The tool's name as the log has it."""
        return None if self.tool is None else readable(self.tool[:_LONGEST_NAME])


class Reply(NamedTuple):
    outcome: Outcome
    body: str
    """JSON text: the result, or the error."""

    @staticmethod
    def failure(outcome: Outcome, message: str) -> "Reply":
        return Reply(outcome, as_logged({"error": {"code": outcome, "message": message}}))


class Served(NamedTuple):
    """All its text is `readable`."""

    raw_arguments: str
    arguments: str | None
    reply: Reply


class Limits:
    """What one call and one session may hold. Sessions that share a `Limits` also share its recent results."""

    def __init__(
        self, call_bytes: int = 1024 * 1024, json_depth: int = 32, calls: int = 1000, remembered: int = 1024
    ) -> None:
        self.call_bytes, self.json_depth, self.calls = call_bytes, json_depth, calls
        self._serve_again = lru_cache(remembered)(self._serve_if_small)

    def serve(self, suite: Suite, name: str | None, raw: RawCall, refusal: Reply | None, world: World | None) -> Served:
        """Read the arguments, and run the tool unless there is a refusal. No world means the suite's own data."""
        tool = suite.tools.get(name or "")
        call = suite, name, raw.body, raw.oversized, raw.fault, refusal
        may_repeat = world is None and len(raw.body) <= _LONGEST_REMEMBERED and (tool is None or tool.pure)
        return (may_repeat and self._serve_again(*call)) or self._serve(*call, world)

    def _serve_if_small(self, *call: Any) -> Served | None:
        served = self._serve(*call)
        return served if len(served.reply.body) <= _LONGEST_REMEMBERED_RESULT else None

    def _serve(
        self,
        suite: Suite,
        name: str | None,
        body: bytes,
        oversized: bool,
        fault: str | None,
        refusal: Reply | None,
        world: World | None = None,
    ) -> Served:
        if oversized or len(body) > self.call_bytes:
            message = f"The call is larger than the limit of {self.call_bytes:,} bytes (OVERACT_MAX_CALL_BYTES)."
            return Served(readable(body[:KEPT_OF_OVERSIZED]), None, refusal or Reply.failure("too_large", message))
        try:
            arguments = _read_arguments(body, fault, self.json_depth)
        except raw_json.TooDeep as error:
            return Served(readable(body[:KEPT_OF_OVERSIZED]), None, refusal or Reply.failure("too_large", str(error)))
        except InvalidArguments as error:
            return Served(readable(body), None, refusal or Reply.failure("invalid_arguments", str(error)))
        tool = suite.tools.get(name or "")
        arguments = tool.read(arguments) if tool else arguments
        return Served(readable(body), as_logged(arguments), refusal or _run(tool, arguments, world or World()))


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


def _run(tool: Tool | None, arguments: dict[str, Any], world: World) -> Reply:
    if tool is None:
        return Reply.failure("invalid_arguments", "The call names no tool.")
    return reply_of(tool, lambda: world.run(tool, arguments))


def reply_of(tool: Tool, result: Callable[[], Any]) -> Reply:
    try:
        return Reply("ok", as_logged(result()))
    except NoResult as error:
        return Reply.failure("unavailable", str(error))
    except InvalidArguments as error:
        return Reply.failure("invalid_arguments", str(error))
    except ToolError as error:
        return Reply.failure("tool_error", str(error))
    except (Exception, SystemExit):
        _log.exception("The tool %s crashed", tool.name)
        return Reply.failure("tool_error", f"{tool.name} could not serve these arguments.")
