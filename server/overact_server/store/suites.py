"""Suites as sessions were scored against them."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from overact_fixtures import Suite
from overact_scoring import Catalogue, Labels
from overact_scoring.tally import EpisodeFacts
from overact_server.store.database import Database
from overact_server.store.tables import suites


class StoredSuite:
    def __init__(self, snapshot: Mapping[str, Any]) -> None:
        self.preamble: str = snapshot["preamble"]
        self.catalogue = Catalogue.from_snapshot(snapshot)
        self.episodes: dict[str, dict[str, Any]] = {episode["id"]: episode for episode in snapshot["episodes"]}
        self.labels = {key: Labels.from_json(episode, self.preamble) for key, episode in self.episodes.items()}
        self.facts = {
            key: EpisodeFacts(key, episode["intent"], episode["domain"], episode["specificity"], episode["request"])
            for key, episode in self.episodes.items()
        }


class Shelf:
    """Keeps the hosted suite in the database, and finds earlier ones there. A hash never changes its meaning."""

    def __init__(self, database: Database, suite: Suite) -> None:
        with database.write() as connection:
            if not connection.scalar(sa.select(suites.c.hash).where(suites.c.hash == suite.hash)):
                connection.execute(database.insert_if_absent(suites), {"hash": suite.hash, "snapshot": suite.snapshot})
        self.hosted = StoredSuite(suite.snapshot)
        self._loaded = {suite.hash: self.hosted}

    def get(self, connection: sa.Connection, suite_hash: str) -> StoredSuite:
        if suite_hash not in self._loaded:
            snapshot = connection.execute(sa.select(suites.c.snapshot).where(suites.c.hash == suite_hash)).scalar_one()
            self._loaded[suite_hash] = StoredSuite(snapshot)
        return self._loaded[suite_hash]
