"""Each request to the server, described without sending it."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from overact.client.data import Arguments, RunData, SessionData, ToolReply, picked
from overact_scoring import Score
from overact_scoring.reports.results import Comparison, Report

T = TypeVar("T")
Json = dict[str, Any]

_OUTCOMES = "after_finish over_limit unknown_tool not_offered denied too_large invalid_arguments tool_error unavailable"


@dataclass(frozen=True)
class Request(Generic[T]):
    method: str
    url: str
    """A path on the server, which gets the API key; or one of a session's URLs, which never does."""
    read: Callable[[str], T]
    body: bytes | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    repeatable: bool = True
    """Whether it may be sent again when it is unknown if the first one arrived."""
    replies: Mapping[str, Callable[[str], T]] = field(default_factory=dict)
    """The error codes that are answers, and how to read each."""


def path(*parts: str) -> str:
    return "/v1/" + "/".join(map(_segment, parts))


def _segment(text: str) -> str:
    return quote(text, safe="", errors="backslashreplace").replace(".", "%2E")


def _encoded(body: Mapping[str, Any]) -> bytes:
    return _dump(body).encode()


def _as_json(value: Any) -> Any:
    """A transcript may hold a framework's own objects."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return dict(value) if isinstance(value, Mapping) else str(value)


_dump = json.JSONEncoder(default=_as_json).encode


def _json(text: str) -> Any:
    return json.loads(text or "null")


@cache
def _reader(shape: type[T]) -> Callable[[str], T]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape).validate_json


def get(url: str, **query: Any) -> Request[Any]:
    return Request("GET", url, _json, query=query)


def send(method: str, url: str, body: Mapping[str, Any] | None = None, *, repeatable: bool = True) -> Request[Any]:
    return Request(method, url, _json, _encoded(body or {}), repeatable=repeatable)


def _session(text: str) -> Json:
    return picked(SessionData, json.loads(text))


def _run(text: str) -> Json:
    return picked(RunData, json.loads(text))


def _score(text: str) -> Score:
    return Score(**picked(Score, json.loads(text)))


def create_session(episode_id: str, options: Mapping[str, Any]) -> Request[Json]:
    return Request(
        "POST", path("sessions"), _session, _encoded({"episode_id": episode_id, **options}), repeatable=False
    )


def session(session_id: str) -> Request[Json]:
    return Request("GET", path("sessions", session_id), _session)


def score(session_id: str) -> Request[Score]:
    return Request("GET", path("sessions", session_id, "score"), _score)


def finish(session_id: str, answer: str | None, ending: Mapping[str, Any]) -> Request[Score]:
    return Request("POST", path("sessions", session_id, "finish"), _score, _encoded({"answer": answer, **ending}))


def reply(url: str, answer: str | None) -> Request[str | None]:
    """Its Idempotency-Key keeps a repeat from moving the conversation on twice."""
    headers = {"Idempotency-Key": os.urandom(16).hex()}
    return Request("POST", url, lambda text: json.loads(text)["message"], _encoded({"answer": answer}), headers=headers)


def rescore(run_id: str, suite: str | os.PathLike[str], name: str | None) -> Request[Json]:
    """A folder is loaded here and sent along, so its labels need not be on the server."""
    labels: Json = {"suite": os.fspath(suite)}
    if os.path.isdir(suite) or not isinstance(suite, str):
        from overact_fixtures import open_suite

        loaded = open_suite(os.fspath(suite))
        labels = {"snapshot": loaded.snapshot, "data": loaded.data}
    return Request("POST", path("runs", run_id, "rescore"), _run, _encoded({**labels, "name": name}), repeatable=False)


def import_run(lines: Iterable[str]) -> Request[Json]:
    body = b"".join(f"{line.rstrip()}\n".encode() for line in lines)
    return Request(
        "POST", path("imports"), _run, body, headers={"Content-Type": "application/x-ndjson"}, repeatable=False
    )


def renew(session_id: str, lease_seconds: float | None) -> Request[Any]:
    return send("POST", path("sessions", session_id, "renew"), {"lease_seconds": lease_seconds})


def create_run(name: str, options: Mapping[str, Any]) -> Request[Json]:
    return Request("POST", path("runs"), _run, _encoded({"name": name, **options}), repeatable=False)


def run(run_id: str) -> Request[Json]:
    return Request("GET", path("runs", run_id), _run)


def resume(run_id: str, expected: Mapping[str, Any]) -> Request[Json]:
    return Request("POST", path("runs", run_id, "resume"), _run, _encoded(expected))


def next_session(run_id: str, seat: str | None, lease_seconds: float | None) -> Request[Json | None]:
    """Repeating it is harmless: a session whose reply was lost goes back to the queue when its lease runs out."""
    body = _encoded({"seat": seat, "lease_seconds": lease_seconds})
    return Request("POST", path("runs", run_id, "next"), lambda text: _session(text) if text else None, body)


def advance(
    run_id: str, endings: Mapping[str, Mapping[str, Any]], claim: int, lease_seconds: float | None
) -> Request[tuple[dict[str, Score], list[Json]]]:
    """The scores by session, without those whose lease had run out; and the sessions that were claimed."""

    def read(text: str) -> tuple[dict[str, Score], list[Json]]:
        reply = json.loads(text)
        scores = {key: one for key, one in reply["scores"].items() if one["status"] != "abandoned"}
        sessions = [picked(SessionData, one) for one in reply["sessions"]]
        return {key: Score(**picked(Score, one)) for key, one in scores.items()}, sessions

    body = _encoded({"finish": endings, "claim": claim, "lease_seconds": lease_seconds})
    return Request("POST", path("runs", run_id, "advance"), read, body)


def report(run_id: str) -> Request[Report]:
    return Request("GET", path("runs", run_id, "report"), _reader(Report))


def compare(a: str, b: str) -> Request[Comparison]:
    return Request("GET", path("compare"), _reader(Comparison), query={"a": a, "b": b})


def event(line: str) -> Json | None:
    """What a line of an event stream carries, if anything."""
    return json.loads(line.removeprefix("data:")) if line.startswith("data:") else None


def body_of(arguments: Arguments) -> bytes:
    return arguments.encode(errors="surrogatepass") if isinstance(arguments, str) else _encoded(arguments or {})


def call(tools_url: str, name: str, arguments: Arguments) -> Request[ToolReply]:
    """Its Idempotency-Key makes it one call, however often it has to be sent."""
    return Request(
        "POST",
        f"{tools_url}/{_segment(name[:1000])}",
        lambda text: ToolReply("ok", text),
        body_of(arguments),
        headers={"Idempotency-Key": os.urandom(16).hex()},
        replies=_FAILED_CALLS,
    )


_FAILED_CALLS = {outcome: partial(ToolReply, outcome) for outcome in _OUTCOMES.split()}
