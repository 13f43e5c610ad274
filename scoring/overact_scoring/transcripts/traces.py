"""From spans to transcripts: one for each conversation, or for each trace that names none."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from overact_scoring.labels import UNKNOWN
from overact_scoring.transcripts.messages import CALL_LIKE
from overact_scoring.transcripts.replies import decoded
from overact_scoring.transcripts.shapes import (
    RecordedCall,
    Transcript,
    Unreadable,
    first_of,
    identifier,
    mapping,
    quoted,
)
from overact_scoring.transcripts.spans import Span

_AGENT_PREFIXES = ("gen_ai.", "llm.", "openinference.", "traceloop.", "ai.")
_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "gen_ai.output", "tool_response"),
    *("output.value", "ai.toolCall.result", "traceloop.entity.output", "gcp.vertex.agent.tool_response"),
)
_CONVERSATION = ("gen_ai.conversation.id", "session.id")
_PROPOSED = re.compile(r"(?:gen_ai\.completion|llm\.output_messages)\.0\..*(?:tool_calls|function_call).*[._]name")
_SPELLED_CALL = re.compile(r"""type\W+(?:tool_call|tool_use|function_call)|(?:tool_?calls|function_?call)\W*\{""", re.I)
_SAID = ("gen_ai.completion.0.content", "llm.output_messages.0.message.content", "ai.response.text", "gen_ai.output")


@dataclass(slots=True)
class _Trace:
    line: int
    offsets: list[int] = field(default_factory=list)
    conversation: str | None = None
    is_agents: bool = False


class Traces:
    """A trace's spans may lie anywhere in a file, so they wait on disk until its end."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._traces: dict[str, _Trace] = {}

    def add(self, spans: Iterable[Span], line: int) -> None:
        for span in spans:
            trace = self._traces.setdefault(span.trace, _Trace(line))
            trace.offsets.append(self._spool.tell())
            trace.conversation = trace.conversation or identifier(first_of(span.attributes, *_CONVERSATION))
            trace.is_agents = trace.is_agents or _is_agents(span) or _is_call_like(span)
            self._spool.write(json.dumps(span).encode() + b"\n")

    def groups(self) -> list[tuple[str, int, list[int]]]:
        """Each transcript's name, first line and spans. Other traffic is left out, unless there is nothing else."""
        groups: dict[str, tuple[str, int, list[int]]] = {}
        for key, trace in [item for item in self._traces.items() if item[1].is_agents] or [*self._traces.items()][:1]:
            name = trace.conversation or key
            groups.setdefault(name, (name, trace.line, []))[2].extend(trace.offsets)
        return list(groups.values())

    def spans(self, offsets: Iterable[int]) -> Iterator[Span]:
        for offset in offsets:
            self._spool.seek(offset)
            yield Span(*json.loads(self._spool.readline()))


def read_spans(found: Iterable[Span]) -> Transcript:
    by_id = {(span.trace, span.id or index): span for index, span in enumerate(found)}  # A batch may be sent twice.
    spans = sorted(by_id.values(), key=lambda span: span.start)
    transcript, proposed = Transcript([]), Counter[str]()
    for span in spans:
        episode_id = first_of(span.attributes, "overact.episode_id", "episode_id")
        transcript.episode_id = transcript.episode_id or identifier(episode_id)
        if _is_tool(span):
            parent = by_id.get((span.trace, span.parent))
            if not (parent and parent is not span and _is_tool(parent) and _tool_name(parent) == _tool_name(span)):
                reply = first_of(span.attributes, *_RESULTS, default=UNKNOWN)
                transcript.calls.append(RecordedCall(_tool_name(span), reply, span.failed))
                transcript.answer = None
        elif "agent" not in str(span.attributes.get("gen_ai.operation.name")):  # An agent's span repeats its model's.
            names, text = _model_output(span.attributes)
            proposed.update(names)
            transcript.said += [text] * bool(text)
            transcript.answer = None if names else text or transcript.answer
    never_ran = proposed - Counter(str(call.name) for call in transcript.calls)
    transcript.calls += [RecordedCall(name) for name in never_ran.elements()]
    if not transcript.calls:
        for span in filter(_is_call_like, spans):
            raise Unreadable(f"The span {quoted(span.name)} points to a call, but no 'execute_tool' span records one.")
        if not any(map(_is_agents, spans)):
            raise Unreadable("No span is a model's, an agent's or a tool's: none has a 'gen_ai.' attribute.")
    return transcript


def _is_agents(span: Span) -> bool:
    return _is_tool(span) or any(key.startswith(_AGENT_PREFIXES) for key in span.attributes)


def _is_tool(span: Span) -> bool:
    attributes = span.attributes
    if operation := attributes.get("gen_ai.operation.name"):
        return bool(operation == "execute_tool")
    if kind := first_of(attributes, "openinference.span.kind", "traceloop.span.kind"):
        return str(kind).lower() == "tool"
    return span.name.startswith("execute_tool") or any(key in attributes for key in _NAMES[:3])


def _tool_name(span: Span) -> str:
    name = first_of(span.attributes, *_NAMES) or span.name.removeprefix("execute_tool").strip()
    if not name:
        raise Unreadable("A tool's span does not name the tool.")
    return str(name)


def _is_call_like(span: Span) -> bool:
    reasons = (str(value) for key, value in span.attributes.items() if re.search("finish_?reason", key, re.IGNORECASE))
    told = {key: value for key, value in span.attributes.items() if value and not re.search(r"request\.|usage\.", key)}
    return (
        "tool" in re.split("[^a-z]+", span.name.lower())
        or any(map(CALL_LIKE.search, [span.name, *reasons, *told]))
        or any(_SPELLED_CALL.search(str(value)) for value in told.values())
    )


def _model_output(attributes: dict[str, Any]) -> tuple[list[str], str]:
    """The tools that the model asked for, and what it wrote."""
    names = [str(value) for key, value in attributes.items() if _PROPOSED.fullmatch(key)]
    texts = []
    for item in _items(first_of(attributes, "gen_ai.output.messages", "gen_ai.output")):
        for part in _items(item.get("parts")) or [item]:
            if name := part.get("tool.name") or (str(part.get("type")).endswith("tool_call") and part.get("name")):
                names.append(str(name))
            elif part.get("type") == "text":
                texts.append(str(part.get("content") or ""))
    return names, "\n".join(texts) or ("" if names else str(first_of(attributes, *_SAID, default="")))


def _items(value: Any) -> list[dict[str, Any]]:
    value = decoded(value) if isinstance(value, str) else value
    return [mapping(item) for item in value] if isinstance(value, list) else []
