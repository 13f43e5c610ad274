"""The suites that a server can play, and those that it only remembers. A hash never changes its meaning."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from overact_fixtures import Suite, suggestion
from overact_fixtures.builtins import NEWEST
from overact_fixtures.library import Library
from overact_server.errors import refusal
from overact_server.store.database import Database
from overact_server.store.tables import runs, suites

if TYPE_CHECKING:
    from overact_server.store.keys import Viewer

_REMEMBERED = 4
_LABEL = sa.select(suites.c.label).where(suites.c.hash == sa.bindparam("hash"))
_SNAPSHOT = sa.select(suites.c.snapshot).where(suites.c.hash == sa.bindparam("hash"))
_HAS_RUN = sa.exists().where(runs.c.suite_hash == suites.c.hash)


class SuiteRegistry:
    def __init__(self, database: Database, library: Library, hosted: Sequence[Suite]) -> None:
        self._database, self._library = database, library
        self._kept: set[str] = set()
        self._remembered: OrderedDict[str, Suite] = OrderedDict()
        self._lock = threading.Lock()
        for suite in hosted:
            self.keep(suite)
        self.default_label = hosted[0].label if hosted else NEWEST

    @property
    def labels(self) -> list[str]:
        return self._library.labels

    def named(self, name: str | None = None, viewer: "Viewer | None" = None) -> Suite:
        """By name, `name@version` or hash; by default the server's own. A built-in one is loaded at its first use."""
        if suite := self._library.get(name or self.default_label) or self.seen_by(viewer, str(name)):
            return suite
        hint = suggestion(str(name), self.labels) or f" It has {', '.join(self.labels)}."
        raise refusal("unknown_suite", f"This server has no suite called '{str(name)[:200]}'.{hint}")

    def seen_by(self, viewer: "Viewer | None", suite_hash: str, label: str | None = None) -> Suite | None:
        """An uploaded suite is there only for a viewer who sees a run on it."""
        is_own = _HAS_RUN.where(viewer.sees(runs)) if viewer else sa.false()
        with self._database.read() as connection:
            is_seen = connection.scalar(_LABEL.where(~suites.c.uploaded | is_own), {"hash": suite_hash}) is not None
            return self.get(connection, suite_hash) if is_seen else self._library.with_hash(suite_hash, label)

    def of(self, suite_hash: str) -> Suite:
        """As `get`, outside any transaction."""
        if suite := self.loaded(suite_hash):
            return suite
        with self._database.read() as connection:
            return self.get(connection, suite_hash)

    def to_play(self, name: str | None) -> Suite:
        """As `named`, and from now on kept in the database. Call it outside any transaction."""
        suite = self.named(name)
        if not suite.playable:
            message = f"This server no longer hosts {suite.label} ({suite.hash}). Serve that suite, or start a new run."
            raise refusal("suite_changed", message)
        self.keep(suite)
        return suite

    def keep(self, suite: Suite) -> None:
        """One that this server hosts."""
        if suite.hash not in self._kept:
            with self._database.write(serial=True) as connection:
                self.store(connection, suite)
            self._kept.add(suite.hash)

    def store(self, connection: sa.Connection, suite: Suite) -> None:
        """One that cannot be played counts as uploaded, and needs its run in the same `serial` transaction."""
        if connection.scalar(_LABEL, {"hash": suite.hash}) is None:
            row = {"hash": suite.hash, "label": suite.label, "snapshot": suite.snapshot, "uploaded": not suite.playable}
            connection.execute(suites.insert(), row)
        elif suite.playable and suite.hash not in self._kept:
            # A snapshot also holds what is derived from the suite, which a release may change under the same hash.
            hosted = {"uploaded": False, "snapshot": suite.snapshot}
            connection.execute(suites.update().where(suites.c.hash == suite.hash).values(hosted))

    def drop_if_unused(self, connection: sa.Connection, suite_hash: str) -> None:
        connection.execute(suites.delete().where(suites.c.hash == suite_hash, suites.c.uploaded, ~_HAS_RUN))

    def get(self, connection: sa.Connection, suite_hash: str) -> Suite:
        """The suite of a stored session or run."""
        if suite := self.loaded(suite_hash):
            return suite
        if (label := connection.scalar(_LABEL, {"hash": suite_hash})) is None:
            raise refusal("unknown_suite", "The suite has been deleted with its last run.")
        if suite := self._library.with_hash(suite_hash, label):
            return suite
        suite = Suite.from_snapshot(connection.execute(_SNAPSHOT, {"hash": suite_hash}).scalar_one(), suite_hash)
        with self._lock:
            self._remembered[suite_hash] = suite
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        return suite

    def forget(self, suite_hash: str) -> None:
        """Before old calls are scored again: another process may have hosted the suite, and renewed its snapshot."""
        with self._lock:
            self._remembered.pop(suite_hash, None)

    def loaded(self, suite_hash: str) -> Suite | None:
        """At once, if it is in memory."""
        return self._library.with_hash(suite_hash) or self._remembered.get(suite_hash)
