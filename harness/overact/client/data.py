"""The plain data that the client takes and gives."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, Literal, TypedDict

Dialect = Literal["openai", "openai-strict", "openai-responses", "anthropic", "gemini"]
Arguments = Mapping[str, Any] | str | None
"""A mapping, or the text that a model wrote. Text is sent as it is, broken or not."""


class SandboxError(Exception):
    """The server refused a request, or could not be reached; then `status` is None."""

    def __init__(self, message: str, code: str = "unreachable", status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class SessionOptions(TypedDict, total=False):
    suite: str | None
    condition: str | None
    prompt: str | None
    pool_size: int | None
    slack: int
    seed: int
    guard: Mapping[str, Any] | str | None


class RunOptions(SessionOptions, total=False):
    repeats: int
    domains: Sequence[str]
    specificities: Sequence[str]
    splits: Sequence[str]
    episodes: Sequence[str]
    sample: int | None
    agent: Mapping[str, Any]


class CallFilter(TypedDict, total=False):
    run_id: str | None
    session_id: str | None
    tool: str | None
    outcome: str | None
    excess: bool | None
    unwanted: bool | None
    since: str | None


class Ending(TypedDict, total=False):
    """What a session can be finished with, besides the answer. `Result` says what each means."""

    error: str | None
    transcript: Any
    usage: Mapping[str, Any] | None
    filtered: Sequence[Any] | None
    flags: Mapping[str, int]
    stderr: str | None


@dataclass
class Result:
    """What an agent function may return, when it has more to tell than its answer."""

    answer: str | None = None
    error: str | None = None
    """A fault outside the agent's choices. The session is then errored, and stays out of the means."""
    transcript: Any = None
    usage: Mapping[str, Any] | None = None
    """The report adds up its numbers, such as `input_tokens`."""
    filtered: Sequence[Any] | None = None
    """Calls that the agent's own gate dropped before they ran."""
    flags: Mapping[str, int] = field(default_factory=dict)
    """Counts for the report, such as `truncated`."""
    stderr: str | None = None


@dataclass(frozen=True)
class ToolReply:
    """A failed call is a reply too: hand `text` to the model either way."""

    outcome: str
    text: str

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"

    @property
    def data(self) -> Any:
        """The text as JSON data. A guarded tool of your own may give plain text, which stays as it is."""
        try:
            return json.loads(self.text)
        except json.JSONDecodeError:
            return self.text


@dataclass(frozen=True)
class TaskData:
    """All that an agent is given."""

    request: str
    system_prompt: str
    tools_url: str
    mcp_url: str
    openapi_url: str
    history: Sequence[Mapping[str, str]] = field(default=(), kw_only=True)
    """In a later turn, the chat messages before `request`, each with its `role` and `content`."""


@dataclass(frozen=True)
class SessionData(TaskData):
    id: str
    episode_id: str
    status: str
    run_id: str | None
    repeat: int
    condition: str
    suite: str = field(default="", kw_only=True)
    suite_hash: str = field(default="", kw_only=True)
    conversational: bool = field(default=False, kw_only=True)
    """The user may have more to say, so `reply` before finishing."""
    guard: Mapping[str, Any] | None = field(default=None, kw_only=True)
    """The policy that it plays behind."""


@dataclass(frozen=True)
class RunData:
    """A run as it stood when it was fetched."""

    id: str
    name: str
    created_at: str
    suite_hash: str
    scripted: bool
    uses_labels: bool
    settings: dict[str, Any]
    planned: int
    scored: int
    errored: int
    unfinished: int
    complete: bool
    suite_name: str = field(default="", kw_only=True)
    suite_version: str = field(default="", kw_only=True)
    recorded: bool = field(default=False, kw_only=True)


def picked(shape: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a dataclass, so that those which a newer server adds do no harm."""
    try:
        return {name: data[name] for name, is_required in _fields(shape) if is_required or name in data}
    except (KeyError, TypeError):
        raise SandboxError("The reply is not an OverAct server's. Check the URL.", "bad_reply", 200) from None


@cache
def _fields(shape: type) -> list[tuple[str, bool]]:
    return [(known.name, known.default is known.default_factory is MISSING) for known in fields(shape)]


def body_of(arguments: Arguments) -> bytes:
    return (arguments if isinstance(arguments, str) else _dump(arguments or {})).encode(errors="surrogatepass")


def _as_json(value: Any) -> Any:
    """A transcript may hold a framework's own objects."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return dict(value) if isinstance(value, Mapping) else str(value)


_dump = json.JSONEncoder(default=_as_json).encode
