"""Documents as plain text. A table too wide for the terminal is split by columns, so no number is ever cut."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from overact_scoring.rendering.document import Cell, Column, Document, Fact, Item, Section, Table
from overact_scoring.wording import plain

_GAP = "  "
_ROW_NUMBER = Column("#")
_NARROWEST = 16
"""Text is never squeezed into fewer columns than this."""
_LONGEST_WORD = 28
"""A table keeps words up to this length whole."""


def write(document: Document, width: int) -> str:
    marks = "".join(f" [{mark}]" for mark in document.marks)
    title = _wrap(document.title + marks, width)
    blocks = [[*title, "=" * max(map(cell_len, title))]]
    blocks += [[f"!! {line}" for line in _wrap(alert, width - 3)] for alert in document.alerts]
    blocks.append(_wrap(" ".join(document.summary), width))
    for section in document.opening:
        blocks += _section(section, width)
    blocks.append(fact_lines(document.facts, width))
    for section in document.sections:
        if section.has_text:
            blocks += _section(section, width)
    blocks.append(_wrap(document.closing, width))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def fact_lines(facts: Sequence[Fact], width: int) -> list[str]:
    label_width = min(max((cell_len(plain(fact.label)) for fact in facts), default=0), _LONGEST_WORD)
    lines = []
    for fact in facts:
        text = fact.text if fact.session_id is None else f"{fact.text} (session {fact.session_id})"
        pairs = zip_longest(_wrap(fact.label, label_width), _wrap(text, width - label_width - len(_GAP)), fillvalue="")
        lines += [(_pad(label, label_width) + _GAP + part).rstrip() for label, part in pairs]
    return lines


def table_lines(table: Table, width: int) -> list[str]:
    texts = [
        [column.title, *(plain(text) for row in table.rows for text in (row[index].text, row[index].detail))]
        for index, column in enumerate(table.columns)
    ]
    natural = [max(cell_len(plain(text)) for text in column) for column in texts]
    least = [
        full if column.numeric else min(full, max(_NARROWEST, min(_longest_word(cells), _LONGEST_WORD)))
        for column, full, cells in zip(table.columns, natural, texts, strict=True)
    ]
    parts = _parts(table, least, width)
    if table.keys > 1 and table.columns[0] != _ROW_NUMBER and any(_span(part, least) > width for part in parts):
        # The key columns are too wide to repeat in every part, so a number stands for all but the first.
        rows = [[Cell(str(number)), *row] for number, row in enumerate(table.rows, 1)]
        return table_lines(Table([_ROW_NUMBER, *table.columns], rows, keys=2), width)
    lines: list[str] = []
    for part in parts:
        widths = {index: least[index] for index in part}
        spare = width - _span(part, least)
        for index in part:
            widths[index] += (extra := max(0, min(spare, natural[index] - least[index])))
            spare -= extra
        lines += [""] if lines else []
        lines += _row(table, [Cell(column.title) for column in table.columns], widths)
        lines.append(_GAP.join("-" * size for size in widths.values()))
        for row in table.rows:
            lines += _row(table, row, widths)
    return lines


def _section(section: Section, width: int) -> Iterator[list[str]]:
    heading = [*_wrap(section.title.upper(), width), *_wrap(section.note, width)]
    yield heading + [line for number, item in enumerate(section.items, 1) for line in _item(number, item, width)]
    if section.table:
        yield table_lines(section.table, width)
    yield fact_lines(section.facts, width)
    for entry in section.entries:
        title = f'{entry.title}: "{entry.request}"' if entry.request else entry.title
        yield [*_wrap(title, width), *(_GAP + line for line in fact_lines(entry.facts, width - len(_GAP)))]


def _item(number: int, item: Item, width: int) -> list[str]:
    marker = f"{number}. "
    lines = [*_wrap(item.text, width - len(marker)), *fact_lines(item.facts, width - len(marker))]
    return [(" " * len(marker) if index else marker) + line for index, line in enumerate(lines)]


def _parts(table: Table, widths: Sequence[int], width: int) -> list[list[int]]:
    """The columns of each part of the table. Every part starts with the key columns."""
    groups: list[list[int]] = []
    for index in range(table.keys, len(table.columns)):
        if groups and table.columns[index].joined:
            groups[-1].append(index)
        else:
            groups.append([index])
    keys = list(range(table.keys))
    parts = [keys]
    for group in groups:
        if parts[-1] == keys or _span(parts[-1] + group, widths) <= width:
            parts[-1] = parts[-1] + group
        else:
            parts.append(keys + group)
    return parts


def _span(indices: Sequence[int], widths: Sequence[int]) -> int:
    return sum(widths[index] + len(_GAP) for index in indices) - len(_GAP)


def _row(table: Table, row: Sequence[Cell], widths: dict[int, int]) -> Iterator[str]:
    stacks = [_wrap(row[index].text, size) + _wrap(row[index].detail, size) for index, size in widths.items()]
    for texts in zip_longest(*(stack or [""] for stack in stacks), fillvalue=""):
        cells = zip(texts, widths.items(), strict=True)
        yield _GAP.join(_pad(text, size, table.columns[index].numeric) for text, (index, size) in cells).rstrip()


def _longest_word(texts: Sequence[str]) -> int:
    return max(cell_len(word) for text in texts for word in plain(text).split(" "))


def _pad(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _wrap(text: str, width: int) -> list[str]:
    """Unlike `textwrap`, this counts a wide character as two columns."""
    width = max(width, _NARROWEST)
    lines: list[str] = []
    for word in filter(None, plain(text).split(" ")):
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines
