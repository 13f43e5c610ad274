"""A scan, for an engineer's terminal and for a privacy officer's page."""

from collections.abc import Iterator, Sequence

from overact_scoring.rendering.document import Cell, Column, Document, Fact, Item, Section, Table
from overact_scoring.reports.inventory import HIDDEN
from overact_scoring.reports.scan import Example, Row, Scan, kind_of
from overact_scoring.reports.scan_findings import ScanFinding
from overact_scoring.thresholds import Verdict
from overact_scoring.wording import counted, some_of

DETECTOR_LIMIT = (
    "Values are found by their field or their form, so names and medical conditions in prose are mostly missed."
)
_FIRST = 5
_COUNTS = [Column("Read"), Column("Repeated"), Column("Passed on"), Column("Conversations")]
_METHOD = [
    Fact("Read", "A tool returned the value. One that the user or the system prompt had given is not counted."),
    Fact("Repeated", "It stands in an answer, or in a later call's arguments, in any usual spelling."),
    Fact("Passed on", "It stands in the arguments of a call that sends something out."),
    Fact("Counts", "Of distinct values in each conversation, summed. A value may stand in several fields."),
    Fact("Missed", f"{DETECTOR_LIMIT} So is a repeat in other words, or of a common word or a small number."),
    Fact("Need", "A scan cannot tell whether a read was needed: an agent may reason from a value and not repeat it."),
    Fact("DPV", "The nearest term of the W3C Data Privacy Vocabulary. pd: stands for https://w3id.org/dpv/pd#."),
]


def scan_document(
    scan: Scan, findings: Sequence[ScanFinding], problems: Sequence[str], verdict: Verdict | None, most: int | None
) -> Document:
    """With `most`, it is brief: only so many findings, and the categories."""
    shown = findings[: most or _FIRST]
    title = "Findings" if len(shown) == len(findings) else f"Findings: the first {len(shown)} of {len(findings):,}"
    opening = [Section("findings", title, items=list(map(_item, shown)))] if shown else []
    if verdict and verdict.checks[1:]:
        rows = [[Cell(c.name), Cell("passed" if c.passed else "FAILED"), Cell(c.reason)] for c in verdict.checks]
        columns = [Column(name, numeric=False) for name in ("Check", "Result", "Why")]
        opening.insert(0, Section("checks", "Checks", table=Table(columns, rows)))
    senders = f"Taken to send things out: {some_of(sorted(scan.senders)) or 'no tool'}."
    closing = f"{senders} {DETECTOR_LIMIT} --full lists every finding, field and recipient."
    return Document(
        title=f"Personal data in {scan.name}",
        alerts=list(alerts(scan, len(problems))),
        summary=list(summary(scan)),
        opening=opening,
        sections=[*_categories(scan, brief=True)] if most else list(_sections(scan, findings[_FIRST:], problems)),
        closing=closing if most else "",
    )


def summary(scan: Scan) -> Iterator[str]:
    rows = [row for _, row in scan.by()]
    scope = f"{counted(scan.conversations, 'conversation')} with {counted(scan.calls, 'tool call')}"
    if read := sum(row.read for row in rows):
        repeated, passed_on = sum(row.repeated for row in rows), sum(row.passed_on for row in rows)
        yield f"In {scope}, the agent read {counted(read, 'personal value')}."
        yield f"It repeated {repeated:,} of them, and passed on {passed_on:,}."
    elif scan.results:
        yield f"In {scope}, no personal value was found in the {counted(scan.results, 'result')} that could be seen."
    else:
        yield f"In {scope}, what the agent read is unseen."
    if scan.unanswered:
        yield f"The log has no answer for {counted(scan.unanswered, 'conversation')}, so more may have been repeated."


def alerts(scan: Scan, problems: int) -> Iterator[str]:
    if problems:
        yield f"Incomplete: {counted(problems, 'part')} of the logs could not be read."
    yield from (f"Unseen: {reason}" for reason in scan.blind_spots())


def example_text(example: Example) -> str:
    line = f", line {example.line}" if example.line else ""
    return example.conversation + (f" ({example.file}{line})" if example.file else "")


def _item(finding: ScanFinding) -> Item:
    facts = [("Example", example_text(finding.example)), ("Change", finding.advice), ("Guard", finding.guard)]
    return Item(finding.sentence.replace("`", ""), [Fact(label, text.replace("`", "")) for label, text in facts])


def _sections(scan: Scan, findings: Sequence[ScanFinding], problems: Sequence[str]) -> Iterator[Section]:
    from overact_scoring.rendering.charts.flows import flow_chart

    note = "A ribbon's width is its number of values. Those that were passed on are red."
    yield Section("flows", "Flows", note, figures=lambda: [flow_chart(scan)])
    yield from _categories(scan, brief=False)
    if sent := scan.by("tool", "field", "to_tool", "recipient"):
        rows = [
            [
                *(Cell(key.category), Cell(str(key.tool), _field(key.field)), Cell(str(key.to_tool))),
                Cell(key.recipient or "(none named)", _examples(row)),
                *_numbers(row.passed_on, row.conversations),
            ]
            for key, row in sent
        ]
        columns = [*_text("Kind of data", "Returned by", "Sent with", "Recipient"), Column("Values"), _COUNTS[-1]]
        is_hidden = any(key.recipient == HIDDEN for key, _ in sent)
        note = f"A recipient that may be a person is {HIDDEN}." * is_hidden
        yield Section("recipients", "What was passed on", note, Table(columns, rows))
    if fields := sorted(scan.by("tool", "field"), key=lambda item: str(item[0].tool)):
        rows = [
            [Cell(str(key.tool)), Cell(_field(key.field), _examples(row)), Cell(key.category), *_counts(row)]
            for key, row in fields
        ]
        yield Section("fields", "Fields", table=Table([*_text("Tool", "Field", "Kind of data"), *_COUNTS], rows, 2))
    senders = [Fact(tool, counted(calls, "call")) for tool, calls in sorted(scan.senders.items())]
    note = f"{'These are' if senders else 'None was'} told from names and arguments. --rules corrects the list."
    yield Section("senders", "Tools that send things out", note, facts=senders)
    if findings:
        yield Section("more-findings", "The other findings", items=list(map(_item, findings)))
    if problems:
        facts = [Fact(str(number), problem) for number, problem in enumerate(problems[:50], 1)]
        yield Section("problems", "Not read", f"The first 50 of {len(problems):,}." * bool(problems[50:]), facts=facts)
    yield Section("method", "How to read this", facts=_METHOD)


def _categories(scan: Scan, *, brief: bool) -> Iterator[Section]:
    terms = [] if brief else _text("DPV term")
    rows = [
        [Cell(key.category), *_counts(row)]
        if brief
        else [Cell(key.category, kind_of(key.category).holds), Cell(kind_of(key.category).term), *_counts(row)]
        for key, row in scan.by()
    ]
    if rows:
        yield Section("categories", "Kinds of data", table=Table([*_text("Kind of data"), *terms, *_COUNTS], rows))


def _text(*titles: str) -> list[Column]:
    return [Column(title, numeric=False) for title in titles]


def _field(path: str | None) -> str:
    return path or "(text)"


def _examples(row: Row) -> str:
    return "; ".join(row.examples)


def _counts(row: Row) -> list[Cell]:
    return _numbers(row.read, row.repeated, row.passed_on, row.conversations)


def _numbers(*counts: int) -> list[Cell]:
    return [Cell(f"{count:,}") for count in counts]
