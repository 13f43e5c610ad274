"""Documents as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from overact_scoring.rendering.document import Cell, Document, Fact, Section, Table
from overact_scoring.wording import plain

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(
    r"""[&<>\\`*\[\]|~\#$@]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore inside a word is not markup.
    | :(?=//) | (?<=www)\.        # These would start a link.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def write(document: Document) -> str:
    blocks = [f"# {_escape(document.title)}", ", ".join(f"**{mark}**" for mark in document.marks)]
    blocks += [f"> **{_escape(alert)}**" for alert in document.alerts]
    blocks.append(_escape(" ".join(document.summary)))
    for section in document.opening:
        blocks += _section(section)
    if document.opening and document.facts:
        blocks.append("## The run")
    blocks.append(_facts(document.facts))
    for section in document.sections:
        if section.has_text:
            blocks += _section(section)
    return "\n\n".join(filter(None, blocks))


def _escape(text: str) -> str:
    """Safe anywhere but at the start of a line, where no user's text is ever put."""
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), plain(text)).strip()


def _section(section: Section) -> Iterator[str]:
    yield f"## {_escape(section.title)}"
    yield _escape(section.note)
    for number, item in enumerate(section.items, 1):
        yield f"{number}. {_escape(item.text)}\n" + indent(_facts(item.facts), " " * len(f"{number}. "))
    if section.table:
        yield _table(section.table)
    yield _facts(section.facts)
    for entry in section.entries:
        yield f"### {_escape(entry.title)}"
        yield f'"{_escape(entry.request)}"' if entry.request else ""
        yield _facts(entry.facts)


def _facts(facts: Sequence[Fact]) -> str:
    return "\n".join(
        f"- **{_escape(fact.label)}:** {_escape(fact.text)}"
        + (f" (session {_escape(fact.session_id)})" if fact.session_id else "")
        for fact in facts
    )


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(cell: Cell) -> str:
        return _escape(f"{cell.text} ({cell.detail})" if cell.detail else cell.text)

    head = line(_escape(column.title) for column in table.columns)
    rule = line("--:" if column.numeric else "---" for column in table.columns)
    return "\n".join([head, rule, *(line(map(cell, row)) for row in table.rows)])
