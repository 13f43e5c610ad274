"""Connections and transactions, on SQLite and on PostgreSQL."""

import logging
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NoReturn

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from overact_environment import raw_json
from overact_server.errors import StartupError, Unavailable

_log = logging.getLogger("overact")
_SERIAL_LOCK = 0x6F766572616374
_ROOM_NEEDED = 256 * 1024
_POOL = {"pool_size": 10, "max_overflow": 10, "pool_use_lifo": True}  # The last one used has a warm cache.


class Database:
    """Open a transaction inside the function that needs it: one held by a route's dependency starves the pool."""

    def __init__(self, location: str, timeout: float = 10) -> None:
        self.url = _url(location)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.timeout = timeout
        self.engine = _sqlite_engine(self.url, timeout) if self.is_sqlite else _postgres_engine(self.url, timeout)
        self.logs_refusals = False
        """Off until the server is up: before that, the caller reports the cause itself."""
        self._writing, self._next_writer = threading.Lock(), threading.Lock()
        self._kept: sa.Connection | None = None
        """On SQLite, the connection of every write. A connection forgets its cached pages when another one writes."""
        self._refused_a_write = False
        # Set in each transaction, since a pooler such as PgBouncer takes no settings for a connection. A replica
        # that freezes in a transaction must not hold the others' locks for ever.
        milliseconds = math.ceil(timeout * 1000)
        self._limits = (
            f"SET LOCAL lock_timeout = {milliseconds}; "
            f"SET LOCAL idle_in_transaction_session_timeout = {max(60_000, milliseconds)}"
        )
        self._outages = _outages(self.engine.dialect.loaded_dbapi)

    def __str__(self) -> str:
        """Where the database is, without a password."""
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent view of the data."""
        try:
            with self.engine.connect() as connection:
                if self.is_sqlite:
                    _begin(connection, "BEGIN")
                else:
                    connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {self._limits}")
                yield connection
        except self._outages as error:
            self._refuse(error)

    @contextmanager
    def write(self, *, serial: bool = False) -> Iterator[sa.Connection]:
        """A transaction that is durable once the block ends.

        SQLite has one writer at a time anyway. On PostgreSQL only `serial` transactions take turns; the others
        rely on row locks, and take a session's before its slot's.
        """
        self._take_turn()
        try:
            with self._sqlite_transaction() if self.is_sqlite else self._postgres_transaction(serial) as connection:
                yield connection
                connection.commit()
        except self._outages as error:
            self._refuse(error, is_write=True)
        finally:
            self._end_turn()

    def autocommit(self, statement: str, values: Sequence[object]) -> bool:
        """On SQLite, one statement as a durable transaction. False if it broke a constraint, and so changed nothing.

        The driver takes it from the lock to the commit in one step, during which other threads run Python.
        """
        self._take_turn()
        try:
            self._sqlite_writer().connection.cursor().execute(statement, values)
        except sqlite3.IntegrityError:
            return False
        except self._outages as error:
            self._refuse(error, is_write=True)
        finally:
            self._end_turn()
        return True

    def check_writable(self) -> None:
        """Raises Unavailable on a full disk; and after a refused write, until a trial write succeeds."""
        if (
            self.is_sqlite
            and (disk := shutil.disk_usage(Path(str(self)).parent)).total > 0
            and disk.free < _ROOM_NEEDED
        ):
            raise Unavailable
        if self._refused_a_write:
            trial = sa.Table("overact_trial_write", sa.MetaData(), sa.Column("filler", sa.LargeBinary))
            with self.write(serial=True) as connection:
                trial.create(connection)
                connection.execute(trial.insert(), {"filler": os.urandom(_ROOM_NEEDED)})
                trial.drop(connection)
            self._refused_a_write = False

    def insert_if_absent(self, table: sa.Table) -> sa.Insert:
        return (sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)).on_conflict_do_nothing()

    def close(self) -> None:
        if self._kept and self._wait_to_write():
            kept, self._kept = self._kept, None
            self._end_turn()
            if kept:
                kept.close()
        self.engine.dispose()

    def _sqlite_writer(self) -> sa.Connection:
        self._kept = self._kept or self.engine.connect()
        return self._kept

    @contextmanager
    def _sqlite_transaction(self) -> Iterator[sa.Connection]:
        connection = self._sqlite_writer()
        try:
            _begin(connection, "BEGIN IMMEDIATE")
            yield connection
        except BaseException:
            self._kept = None
            connection.close()  # The pool rolls it back.
            raise

    @contextmanager
    def _postgres_transaction(self, serial: bool) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(self._limits + f"; SELECT pg_advisory_xact_lock({_SERIAL_LOCK})" * serial)
            yield connection

    def _take_turn(self) -> None:
        """This process's writers queue here. SQLite itself would have them sleep and poll."""
        if self.is_sqlite and not self._wait_to_write():
            self._refused_a_write = True
            raise Unavailable

    def _end_turn(self) -> None:
        if self.is_sqlite:
            self._writing.release()

    def _wait_to_write(self) -> bool:
        """With one lock, a thread that writes in a loop would take it again before the one that waits has woken."""
        deadline = time.monotonic() + self.timeout
        if not self._next_writer.acquire(timeout=self.timeout):
            return False
        try:
            return self._writing.acquire(timeout=max(0, deadline - time.monotonic()))
        finally:
            self._next_writer.release()

    def _refuse(self, error: Exception, *, is_write: bool = False) -> NoReturn:
        if getattr(getattr(error, "orig", error), "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
            raise error  # The statement is at fault, and no retry will help.
        if self.logs_refusals:
            _log.warning("The database refused a request: %s", cause_of(error))
        if is_write:
            self._refused_a_write = True
        raise Unavailable from error


def on_driver(connection: sa.Connection, statement: str, values: Sequence[object] = ()) -> Sequence[Any]:
    """The rows of plain SQL with ? for its values, for where SQLAlchemy's work would cost more than the database's."""
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute(statement if connection.dialect.paramstyle == "qmark" else statement.replace("?", "%s"), values)
        return cursor.fetchall() if cursor.description else ()


def _begin(connection: sa.Connection, statement: str) -> None:
    connection.begin()  # It sends nothing to SQLite, but without it SQLAlchemy might skip the commit.
    on_driver(connection, statement)


def cause_of(error: BaseException) -> str:
    """The driver's own words, in one line and with no statement or parameter."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


def _outages(driver: object) -> tuple[type[Exception], ...]:
    """The errors that are the database's and not ours, as SQLAlchemy raises them and as `on_driver` does."""
    names = ("OperationalError", "InterfaceError", "InternalError")
    return sa.exc.TimeoutError, *(getattr(module, name) for module in (sa.exc, driver) for name in names)


def _url(location: str) -> sa.URL:
    if "://" not in location:
        url = sa.URL.create("sqlite", database=str(Path(location).expanduser()))
    else:
        try:
            url = sa.make_url(location)
        except (sa.exc.ArgumentError, ValueError):
            raise StartupError(
                "The database URL cannot be read. Its form is postgresql://user:password@host/name."
            ) from None
    if "@" in (url.host or ""):  # The rest of the password would be shown as the host's name.
        raise StartupError("The database URL cannot be read. Write an @ in its password as %40.")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise StartupError(
            f"'{url.get_backend_name()}' databases are not supported. Give a file or a postgresql:// URL."
        )
    if url.database in (None, "", ":memory:"):
        raise StartupError("An in-memory database would lose the log. Give a file.")
    return url


def _read_json(text: str | bytes) -> Any:
    return raw_json.loads(text if isinstance(text, str) else text.decode())


def _engine(url: sa.URL, timeout: float, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url, hide_parameters=True, pool_timeout=timeout, json_deserializer=_read_json, **_POOL, **options
    )


def _sqlite_engine(url: sa.URL, timeout: float) -> sa.Engine:
    options = {"timeout": timeout, "isolation_level": None, "check_same_thread": False}
    engine = _engine(url, timeout, connect_args=options)

    @sa.event.listens_for(engine, "connect")
    def sync_every_commit(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA wal_autocheckpoint=8000")  # Pages. An index's page is then copied less often.

    return engine


def _postgres_engine(url: sa.URL, timeout: float) -> sa.Engine:
    milliseconds = math.ceil(timeout * 1000)
    options = {
        "connect_timeout": math.ceil(timeout),
        "client_encoding": "utf8",
        # Together these notice a host that vanished while a reply was awaited.
        "tcp_user_timeout": milliseconds,
        "keepalives_idle": math.ceil(timeout / 2),
        "keepalives_interval": 1,
    }
    try:
        engine = _engine(url, timeout, connect_args=options, pool_pre_ping=True)
    except ImportError:
        raise StartupError(
            "PostgreSQL needs the 'postgres' extra: pip install '.[postgres]' in the checkout."
        ) from None

    @sa.event.listens_for(engine, "connect", insert=True)
    def prepare_nothing_behind_a_pooler(connection: Any, _: Any) -> None:
        """There each transaction may get another backend, which lacks the statements that were prepared."""
        if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
            connection.prepare_threshold = None
        connection.rollback()

    return engine
