"""One trace as the OTLP encoder writes it, a batch a line, and as the SDK's console exporter does."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.trace import StatusCode
from story import ANSWER, FINES_ERROR, LOANS

memory = InMemorySpanExporter()
provider = TracerProvider(resource=Resource({"service.name": "library-agent"}))
provider.add_span_processor(SimpleSpanProcessor(memory))
tracer = provider.get_tracer("library-agent")


@contextmanager
def operation(name, target, attributes):
    attributes = {gen_ai.GEN_AI_OPERATION_NAME: name, **attributes}
    with tracer.start_as_current_span(f"{name} {target}", attributes=attributes) as span:
        yield span


def chat(reason, *parts):
    output = json.dumps([{"role": "assistant", "parts": parts, "finish_reason": reason}])
    with operation("chat", "scripted", {gen_ai.GEN_AI_OUTPUT_MESSAGES: output}) as span:
        span.set_attribute(gen_ai.GEN_AI_RESPONSE_FINISH_REASONS, [reason])


with tracer.start_as_current_span("GET /healthz"):
    pass
with operation("invoke_agent", "librarian", {}):
    chat("tool_call", *({"type": "tool_call", "id": name, "name": name} for name in ("list_loans", "get_fines")))
    with operation("execute_tool", "list_loans", {gen_ai.GEN_AI_TOOL_NAME: "list_loans"}) as span:
        span.set_attribute(gen_ai.GEN_AI_TOOL_CALL_RESULT, json.dumps(LOANS))
    with operation("execute_tool", "get_fines", {gen_ai.GEN_AI_TOOL_NAME: "get_fines"}) as span:
        span.set_status(StatusCode.ERROR, FINES_ERROR)
    chat("stop", {"type": "text", "content": ANSWER})

spans = memory.get_finished_spans()
batches = (MessageToJson(encode_spans(batch), indent=None) for batch in (spans[:3], spans[3:]))
Path(sys.argv[1], "otel-otlp.jsonl").write_text("".join(f"{batch}\n" for batch in batches))
with Path(sys.argv[1], "otel-console.json").open("w") as file:
    ConsoleSpanExporter(out=file).export(spans)
