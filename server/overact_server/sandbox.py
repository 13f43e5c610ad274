"""What every part of a running server shares."""

from dataclasses import dataclass
from typing import Self

from overact_fixtures import Suite, SuiteError, load_suite
from overact_server.errors import StartupError
from overact_server.settings import Settings
from overact_server.store.database import Database
from overact_server.store.opening import open_database, refusing_untouched
from overact_server.store.suites import Shelf


@dataclass(frozen=True)
class Sandbox:
    settings: Settings
    suite: Suite
    database: Database
    shelf: Shelf

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Raises StartupError."""
        try:
            suite = load_suite(settings.suite)
            suite.hash  # noqa: B018  Runs the reference calls, so that a broken suite creates no database.
        except SuiteError as error:
            raise StartupError(str(error)) from None
        database = open_database(settings.db, settings.db_timeout_seconds)
        with refusing_untouched(database):
            shelf = Shelf(database, suite)
        database.logs_refusals = True
        return cls(settings, suite, database, shelf)
