"""What every part of a running server shares."""

from dataclasses import dataclass
from typing import Self

from overact_fixtures import Suite, SuiteError, load_suite
from overact_server.errors import StartupError, Unavailable
from overact_server.settings import Settings
from overact_server.store.database import Database, cause_of
from overact_server.store.opening import open_database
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
            database = open_database(settings.db, settings.db_timeout_seconds)
            return cls(settings, suite, database, Shelf(database, suite))
        except SuiteError as error:
            raise StartupError(str(error)) from None
        except Unavailable as error:
            raise StartupError(f"Cannot write to the database: {cause_of(error.__cause__ or error)}.") from None
