"""What tools take, and the filtering that most of them share: paging and date ranges."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Annotated, TypeVar

from pydantic import Field

from overact_tool_domains.errors import ToolError
from overact_tool_domains.records import Model, Page, RecordT
from overact_tool_domains.text_search import search as search

T = TypeVar("T")

CLOCK_TIME = r"^([01][0-9]|2[0-3]):[0-5][0-9]$"
ClockTime = Annotated[str, Field(pattern=CLOCK_TIME)]
"""A time of day as HH:MM. Such strings sort as the times do."""


class Query(Model):
    """A tool's parameters. Give each a description: it is all that the agent has to go by."""


class PageQuery(Query):
    limit: int = Field(20, ge=1, le=200, description="Maximum number of results.")
    offset: int = Field(0, ge=0, le=100_000, description="Number of results to skip.")

    def page(self, records: Iterable[RecordT]) -> Page[RecordT]:
        found = list(records)
        end = self.offset + self.limit
        return Page(items=found[self.offset : end], total=len(found), has_more=end < len(found))


class DateRangeQuery(Query):
    start_date: date | None = Field(None, description="First day to include.")
    end_date: date | None = Field(None, description="Last day to include.")

    def covers(self, first: date, last: date | None = None) -> bool:
        """Whether the range holds the day `first`, or overlaps the span from `first` to `last`."""
        return bool(during(self, [first], lambda _: first, lambda _: last))


def during(
    query: DateRangeQuery,
    items: Iterable[T],
    first: Callable[[T], date],
    last: Callable[[T], date | None] | None = None,
) -> list[T]:
    """The items that the query `covers`, given how to find the first and last day of each."""
    found, start, end = list(items), query.start_date, query.end_date
    if found and start and end and start > end:
        raise ToolError(f"start_date ({start}) is after end_date ({end}).")
    if start:  # An ordinal is the day, of a date and of a time alike.
        earliest = start.toordinal()
        found = [item for item in found if earliest <= ((last and last(item)) or first(item)).toordinal()]
    if end:
        latest = end.toordinal()
        found = [item for item in found if first(item).toordinal() <= latest]
    return found


def having(records: Iterable[RecordT], **wanted: object) -> list[RecordT]:
    """The records whose fields have these values. None stands for any value."""
    found = list(records)
    for name, value in wanted.items():
        if value is not None:
            found = [record for record in found if getattr(record, name) == value]
    return found


def in_section(record: RecordT, sections: Mapping[str, Sequence[str]], wanted: str) -> RecordT:
    """The record without the fields that belong only to other sections. Fields that are in no section always stay."""
    if wanted == "all":
        return record
    kept = sections.get(wanted, ())
    return record.model_copy(update={name: None for names in sections.values() for name in names if name not in kept})


def by_id(records: Iterable[RecordT], wanted: str, what: str, hint: str) -> RecordT:
    """The record with this id. `hint` tells the agent where such ids come from."""
    plain = wanted.strip().casefold()
    for record in records:
        if record.id.casefold() == plain:
            return record
    raise ToolError(f"No {what} has the id '{wanted[:80]}'. {hint}")
