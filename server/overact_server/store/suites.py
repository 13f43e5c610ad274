"""The suites that a server can play, and those that it only remembers. A hash never changes its meaning."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import sqlalchemy as sa

from overact_fixtures import Suite, suggestion
from overact_fixtures.builtins import NEWEST
from overact_fixtures.library import Library
from overact_server.errors import refusal
from overact_server.store.database import Database
from overact_server.store.tables import suites

_REMEMBERED = 4
_LABEL = sa.select(suites.c.label).where(suites.c.hash == sa.bindparam("hash"))
_SNAPSHOT = sa.select(suites.c.snapshot).where(suites.c.hash == sa.bindparam("hash"))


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

    def named(self, name: str | None = None) -> Suite:
        """By name, `name@version` or hash; by default the server's own. A built-in one is loaded at its first use."""
        if suite := self._library.get(name or self.default_label):
            return suite
        with self._database.read() as connection:
            suite = self.find(connection, str(name))
        if suite is None:
            hint = suggestion(str(name), self.labels) or f" It has {', '.join(self.labels)}."
            raise refusal("unknown_suite", f"This server has no suite called '{str(name)[:200]}'.{hint}")
        return suite

    def to_play(self, name: str | None) -> Suite:
        """As `named`, and from now on kept in the database. Call it outside any transaction."""
        suite = self.named(name)
        if not suite.playable:
            message = f"This server no longer hosts {suite.label} ({suite.hash}). Serve that suite, or start a new run."
            raise refusal("suite_changed", message)
        self.keep(suite)
        return suite

    def keep(self, suite: Suite) -> None:
        if suite.hash not in self._kept:
            with self._database.write() as connection:
                if connection.scalar(_LABEL, {"hash": suite.hash}) is None:
                    row = {"hash": suite.hash, "label": suite.label, "snapshot": suite.snapshot}
                    connection.execute(self._database.insert_if_absent(suites), row)
            self._kept.add(suite.hash)

    def get(self, connection: sa.Connection, suite_hash: str) -> Suite:
        """The suite of a stored session or run."""
        suite = self.find(connection, suite_hash)
        assert suite is not None
        return suite

    def find(self, connection: sa.Connection, suite_hash: str, label: str | None = None) -> Suite | None:
        if suite := self.loaded(suite_hash):
            return suite
        stored = connection.scalar(_LABEL, {"hash": suite_hash})
        if (suite := self._library.with_hash(suite_hash, stored or label)) or stored is None:
            return suite
        suite = Suite.from_snapshot(connection.execute(_SNAPSHOT, {"hash": suite_hash}).scalar_one(), suite_hash)
        with self._lock:
            self._remembered[suite_hash] = suite
            if len(self._remembered) > _REMEMBERED:
                self._remembered.popitem(last=False)
        return suite

    def loaded(self, suite_hash: str) -> Suite | None:
        """At once, if it is in memory."""
        return self._library.with_hash(suite_hash) or self._remembered.get(suite_hash)
