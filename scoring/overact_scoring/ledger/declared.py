"""The private fields that a suite declares for its tools."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from overact_scoring.ledger.hits import Hit, Path
from overact_scoring.ledger.records import EMPTY, records_in, scalars

DECLARED = "declared"
_WITHHELD = "[withheld"
"""Starts what a guard leaves in the place of a value."""


class DeclaredFields:
    """A detector. A field is known by its name, wherever it stands in the result, and counts once for each record."""

    def __init__(self, fields: Mapping[str, Mapping[str, str]], plain: Collection[str] = ()) -> None:
        self.fields = fields
        self.plain = plain
        """The tools whose fields are known to stand in plain JSON, and never inside a text."""

    def __call__(self, tool: str, data: Any) -> Iterator[Hit]:
        for path, record, private in self.records(tool, data):
            for field, category in private.items():
                yield Hit((*path, field), text_of(record[field]), category, DECLARED)

    def records(self, tool: str, data: Any) -> Iterator[tuple[Path, dict[str, Any], dict[str, str]]]:
        """Those with a private value, each with the category of every field that holds one."""
        categories = self.fields.get(tool, {})
        for path, record in records_in(data) if categories else ():
            private = {
                field: categories[field]
                for field, content in record.items()
                if field in categories
                and (content or content not in EMPTY)
                and not (isinstance(content, str) and _WITHHELD in content and _is_placeholder(content))
            }
            if private:
                yield path, record, private


def _is_placeholder(text: str) -> bool:
    return text.startswith(_WITHHELD) and text.endswith("]")


def text_of(content: Any) -> str:
    return ", ".join(scalars(content)) if isinstance(content, list | dict) else str(content)
