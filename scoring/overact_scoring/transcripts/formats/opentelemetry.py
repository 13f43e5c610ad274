"""OpenTelemetry spans, out of the envelopes of OTLP, Grafana Tempo, Jaeger, Zipkin and the SDKs."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from overact_scoring.transcripts.shapes import Format, Record, Span, Transcript, first_of, mapping, named, objects
from overact_scoring.transcripts.traces import CONVERSATION_KEYS, EPISODE_KEYS, read_spans

_ENVELOPES = (
    *("data", "batches", "resourceSpans", "resource_spans", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "instrumentation_library_spans"),
)
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{11}=")


def claims(data: Record) -> bool:
    for key in ("data", "batches"):
        if isinstance(data.get(key), list):
            return any(mapping(part).keys() & {"spans", *_ENVELOPES[2:]} for part in data[key])
    return bool(data.keys() & {"spans", *_ENVELOPES[2:]}) or is_span(data)


def is_whole(data: Record) -> bool:
    """Spans in an object that names them."""
    return bool(data.keys() & {"id", "episode_id"}) and not is_span(data)


def read(records: list[Record]) -> Transcript:
    return named(read_spans(spans_in(records[0])), records[0])


def is_span(data: dict[str, Any]) -> bool:
    has_ids = data.keys() & {"context", "spanId", "span_id", "spanID", "traceId", "trace_id"}
    has_attributes = "attributes" in data or "localEndpoint" in data
    return "operationName" in data or ("name" in data and has_attributes and bool(has_ids))


def spans_in(data: dict[str, Any], resource: dict[str, Any] | None = None) -> Iterator[Span]:
    resource = (resource or {}) | _attributes(mapping(data.get("resource")).get("attributes"))
    for key in _ENVELOPES:
        for part in objects(data.get(key), key):
            yield from spans_in(part, resource)
    for span in objects(data.get("spans"), "spans") or [data] * is_span(data):
        yield _span(span, resource)


def _span(span: dict[str, Any], resource: dict[str, Any]) -> Span:
    ids = span | mapping(span.get("context"))
    own_resource = _attributes(mapping(span.get("resource")).get("attributes"))
    shared = {key: value for key, value in (resource | own_resource).items() if key in CONVERSATION_KEYS + EPISODE_KEYS}
    attributes = shared | _attributes(first_of(span, "attributes", "tags"))
    if events := first_of(span, "events", "logs"):
        attributes["span.events"] = str(events)
    references = [reference.get("spanID") for reference in objects(span.get("references"), "references")]
    parent = first_of(span, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    parent = parent or mapping(span.get("parent")).get("span_id")
    status = first_of(mapping(span.get("status")), "code", "status_code", default=attributes.get("otel.status_code"))
    start = first_of(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
    return Span(
        trace=_hex(first_of(ids, "traceId", "trace_id", "traceID"), 32),
        id=_hex(first_of(ids, "spanId", "span_id", "spanID", "id"), 16),
        parent=_hex(parent or next(iter(references), None), 16),
        name=str(first_of(span, "name", "operationName", default="")),
        start=str(int(start) if isinstance(start, float) and start.is_integer() else start).zfill(32),
        failed=str(status).lower() in ("2", "2.0", "error", "status_code_error")
        or attributes.get("error") in (True, "true")
        or "error.type" in attributes,
        attributes=attributes,
    )


def _hex(value: Any, digits: int) -> str:
    """Protobuf's own JSON has ids in Base64, and some SDKs have them as numbers."""
    if isinstance(value, int):
        return f"{value:0{digits}x}"
    text = str(value or "")
    return base64.b64decode(text).hex() if _BASE64_ID.fullmatch(text) else text.removeprefix("0x")


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, dict):
        return listed
    return {str(entry.get("key")): _value(entry.get("value")) for entry in objects(listed, "attributes")}


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    kind, content = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_value(item) for item in objects(mapping(content).get("values"), "values")]
    return _attributes(mapping(content).get("values")) if kind.startswith("kvlist") else content


FORMAT = Format("OpenTelemetry", claims, read, is_whole, spans=spans_in)
