"""Lists in pages. A cursor is the last item's place, so a page costs the same however deep it lies."""

from collections.abc import Sequence
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, Field

from overact_server.shapes import Page

T = TypeVar("T")
Row = sa.Row[*tuple[Any, ...]]
Select = sa.Select[*tuple[Any, ...]]

CURSOR = r"^[0-9]{1,18}$"
PAGE_CHARACTERS = 4 * 1024 * 1024


def size_of(table: sa.Table, *names: str) -> sa.ColumnElement[int]:
    """The characters in these columns of a row."""
    return sum((sa.func.coalesce(sa.func.length(sa.cast(table.c[name], sa.Text)), 0) for name in names), sa.literal(0))


class Paging(BaseModel):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, pattern=CURSOR, description="The `next_cursor` of the page before.")

    def of_list(self, items: Sequence[T]) -> Page[T]:
        start = int(self.cursor or 0)
        end = start + self.limit
        return Page(items=list(items[start:end]), next_cursor=str(end) if end < len(items) else None)

    def fetch(
        self,
        connection: sa.Connection,
        query: Select,
        key: sa.Column[int],
        *,
        newest_first: bool = False,
        size: sa.ColumnElement[int] | None = None,
    ) -> tuple[Sequence[Row], str | None]:
        """Given each row's `size`, the page ends at the row that fills it."""
        query = self._ordered(query, key, newest_first)
        if size is not None:
            keys, cursor = self._filling(connection, query, key, size)
            return connection.execute(query.limit(len(keys))).all(), cursor
        rows = connection.execute(query).all()
        return rows[: self.limit], str(rows[self.limit - 1]._mapping[key]) if len(rows) > self.limit else None

    def keys(
        self, connection: sa.Connection, query: Select, key: sa.Column[int], size: sa.ColumnElement[int], most: int
    ) -> tuple[list[int], str | None]:
        """Of a page, oldest first, that ends at the row that fills `most` characters."""
        return self._filling(connection, self._ordered(query, key, False), key, size, most)

    def _ordered(self, query: Select, key: sa.Column[int], newest_first: bool) -> Select:
        if self.cursor is not None:
            query = query.where(key < int(self.cursor) if newest_first else key > int(self.cursor))
        return query.order_by(key.desc() if newest_first else key).limit(self.limit + 1)

    def _filling(
        self,
        connection: sa.Connection,
        query: Select,
        key: sa.Column[int],
        size: sa.ColumnElement[int],
        most: int = PAGE_CHARACTERS,
    ) -> tuple[list[int], str | None]:
        keys: list[int] = []
        with connection.execute(query.with_only_columns(key, size)) as rows:
            for found, characters in rows:
                if most <= 0 or len(keys) == self.limit:
                    return keys, str(keys[-1])
                keys.append(found)
                most -= characters
        return keys, None
