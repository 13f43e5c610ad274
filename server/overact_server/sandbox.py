"""What every part of a running server shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from overact_fixtures import Suite, SuiteError, open_suite
from overact_fixtures.library import Library
from overact_server.errors import StartupError
from overact_server.settings import Settings
from overact_server.store.database import Database
from overact_server.store.lost_calls import LostCalls
from overact_server.store.opening import open_database, refusing_untouched
from overact_server.store.suites import SuiteRegistry
from overact_server.throttle import Places, Throttle


@dataclass(frozen=True)
class Sandbox:
    settings: Settings
    database: Database
    suites: SuiteRegistry
    hosted: Sequence[Suite] = ()
    lost: LostCalls = field(default_factory=LostCalls)
    heavy: Throttle = field(default_factory=partial(Throttle, each=1, in_all=2))
    reading: Throttle = field(default_factory=partial(Throttle, each=2, in_all=8))
    """Lists, reports and pages, whose weight shows only as they are read."""
    weighing: Throttle = field(default_factory=partial(Throttle, each=4))
    copying: Throttle = field(default_factory=partial(Throttle, each=1, in_all=2))
    """Imports and rescoring, which can take minutes. A heavy finish must not wait for them."""
    exports: Places = field(default_factory=partial(Places, "exports"))

    @classmethod
    def open(cls, settings: Settings, hosted: Sequence[Suite] = ()) -> Self:
        """It hosts these suites, then those of the settings. Raises StartupError."""
        try:
            hosted = [*hosted, *map(open_suite, settings.suite)]
            library = Library(hosted)  # Runs the reference calls, so that a broken suite creates no database.
        except SuiteError as error:
            raise StartupError(str(error)) from None
        database = open_database(settings.db, settings.db_timeout_seconds)
        with refusing_untouched(database):
            suites = SuiteRegistry(database, library, hosted)
        database.logs_refusals = True
        return cls(settings, database, suites, hosted)

    @property
    def suite(self) -> Suite:
        """The default one."""
        return self.suites.named()
