"""A scan in each format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from overact_scoring.rendering import write_document
from overact_scoring.rendering.junit import Tested
from overact_scoring.rendering.spreadsheet import csv_text
from overact_scoring.rendering.views.scan import DETECTOR_LIMIT, alerts, example_text, scan_document, summary
from overact_scoring.reports.inventory import Key
from overact_scoring.reports.scan import Row, Scan, kind_of
from overact_scoring.reports.scan_findings import findings_of
from overact_scoring.thresholds import Verdict
from overact_scoring.transcripts import Problem

_BRIEF = {"table": 3}
_COLUMNS = (
    *("tool", "field", "category", "dpv", "read", "repeated", "passed_on", "conversations"),
    *("sent_to", "rule", "examples", "note"),
)


def render_scan(
    scan: Scan, format: str, problems: Sequence[Problem], verdict: Verdict, *, width: int = 100, full: bool = True
) -> Iterator[str]:
    """In pieces that each end a line, since JSON lists every flow."""
    if format == "json":
        yield from _json(scan, problems)
    elif format == "csv":
        yield _csv(scan, problems)
    else:
        most, checks = None if full else _BRIEF.get(format), None if format == "table" else verdict
        document = scan_document(scan, findings_of(scan), list(map(str, problems)), checks, most)
        yield write_document(document, format, width)


def tested_scan(scan: Scan, problems: Sequence[Problem], verdict: Verdict) -> Tested:
    findings = [f"{one.sentence} Example: {example_text(one.example)}. {one.advice}" for one in findings_of(scan)[:5]]
    return Tested(f"scan of {scan.name}", verdict, [*alerts(scan, len(problems)), *summary(scan), *findings], {})


def _json(scan: Scan, problems: Sequence[Problem]) -> Iterator[str]:
    head = {
        "conversations": scan.conversations,
        "calls": scan.calls,
        "complete": not problems and not any(scan.blind_spots()),
        "unseen": {"results": scan.unseen, "arguments": scan.unseen_arguments, "answers": scan.unanswered},
        "categories": {key.category: _counts(row) for key, row in scan.by()},
        "dpv": {key.category: kind_of(key.category).iri for key, _ in scan.by()},
        "fields": [_field(key, row) for key, row in scan.by("tool", "field")],
        "senders": scan.senders,
        "findings": [
            one._asdict() | one.example._asdict() | {"example": example_text(one.example)} for one in findings_of(scan)
        ],
        "problems": [problem.as_json() for problem in problems],
        "limit": DETECTOR_LIMIT,
    }
    yield json.dumps(head, indent=2).removesuffix("\n}") + ',\n  "flows": ['
    for number, (where, key, values, examples) in enumerate(scan.flows, 1):
        flow = {"conversation": where.conversation, "category": key.category, "from_tool": key.tool, "field": key.field}
        flow |= {"to_tool": key.to_tool, "recipient": key.recipient or None}
        yield f"    {json.dumps(flow | {'values': values} | _examples(examples))}{',' * (number < len(scan.flows))}"
    yield "  ]\n}"


def _csv(scan: Scan, problems: Sequence[Problem]) -> str:
    """A row for each field. What was not seen has rows too, so that an empty inventory cannot pass for a clean one."""
    sent: dict[Key, list[str]] = {}
    for key, _ in scan.by("tool", "field", "to_tool", "recipient"):
        route = f"{key.to_tool}: {key.recipient}" if key.recipient else str(key.to_tool)
        sent.setdefault(Key(key.category, key.tool, key.field), []).append(route)
    rows: list[Mapping[str, Any]] = [
        _field(key, row)
        | {"dpv": kind_of(key.category).term, "sent_to": "; ".join(sent.get(key, ()))}
        | {"examples": "; ".join(row.examples)}
        for key, row in scan.by("tool", "field")
    ]
    rows += [{"note": note} for note in alerts(scan, len(problems))]
    return csv_text([_COLUMNS, *([row.get(column) for column in _COLUMNS] for row in rows)])


def _counts(row: Row) -> dict[str, int]:
    return {"read": row.read, "repeated": row.repeated, "passed_on": row.passed_on, "conversations": row.conversations}


def _field(key: Key, row: Row) -> dict[str, Any]:
    names = {"tool": key.tool, "field": key.field, "category": key.category}
    return names | _counts(row) | {"rule": row.rule} | _examples(row.examples)


def _examples(examples: Sequence[str]) -> dict[str, Any]:
    return {"examples": examples} if examples else {}
