"""Lines of a guard's log. They hold no values, so each is already a part of its conversation's summary."""

from collections import Counter
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from overact_scoring.reports.inventory import Counts, Key, Summary
from overact_scoring.transcripts.shapes import Place, Unreadable, identifier, quoted

FORMAT = "overact-guard-log"

_Count = Annotated[int, Field(ge=0)]


class Guarded(NamedTuple):
    place: Place
    summary: Summary


class _Row(BaseModel):
    category: str
    tool: str | None = None
    field: str | None = None
    to_tool: str | None = None
    recipient: str | None = None
    read: _Count = 0
    repeated: _Count = 0
    shown: _Count = 0
    passed_on: _Count = 0
    as_address: _Count = 0
    largest: _Count = 0
    rule: str = ""


class _Line(BaseModel):
    conversation: str
    calls: _Count
    results: _Count
    unseen: Counter[str]
    unseen_arguments: Counter[str]
    senders: Counter[str]
    counts: list[_Row]


def read_guard_log(line: dict[str, Any], place: Place) -> Guarded:
    if identifier(line.get("version")) != "1":
        raise Unreadable(f"The guard's log has version {quoted(line.get('version'))}, and this release reads 1.")
    try:
        found = _Line.model_validate(line)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise Unreadable(f"The field {quoted(problem['loc'][0])} cannot be read: {problem['msg']}.") from None
    counts = {}
    for row in found.counts:
        fields = dict(row)
        key = Key(*map(fields.pop, Key._fields))
        counts[key] = Counts(**fields)
    summary: dict[str, Any] = dict(found) | {"counts": counts}
    return Guarded(place, Summary(**summary))
