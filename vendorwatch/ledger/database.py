"""The database that holds everything, on SQLite or PostgreSQL."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, OperationalError, SQLAlchemyError

from vendorwatch.ledger.patience import Patience
from vendorwatch.ledger.schema import VERSION_TABLE, metadata
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import exclusively

REVISION = "0006"
_SQLITE_BUSY_SECONDS = 60
# Each length of an IN list is another statement, and a large one to keep.
_SQLITE_SETTINGS = {"timeout": _SQLITE_BUSY_SECONDS, "cached_statements": 32}
# Without these, a query to a server that has vanished waits for a quarter of an hour.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 20,  # longer than `postgres.py` waits, so that it can tell silence
    "tcp_user_timeout": 20_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}
# Otherwise the server keeps the lock of a machine that has vanished for two hours.
_NOTICE_A_VANISHED_HOLDER = sa.text(
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 6"
)
_TRY_A_LOCK_EVERY_SECONDS = 0.1
_LOCK_NAMESPACE = 0x76770000  # keeps our advisory locks apart from other programs'


class _LockHolders(threading.local):
    def __init__(self) -> None:
        self.connections: list[sa.Connection] = []


class Ledger:
    def __init__(self, url: str, folder: Path | None = None, *, read_only: bool = False) -> None:
        """Opens the ledger and brings it up to date. A relative SQLite path starts at `folder`.

        One that is `read_only` is left as it is, and reads as empty if it does not exist yet.
        """
        self.read_only = read_only
        self.patience = Patience()
        self.former_vendors: dict[str, list[str]] = {}  # by the present name, oldest first
        # What the config now calls the vendor and the contract of a row.
        self.present_names: Callable[[str, str], tuple[str, str]] = lambda *stored: stored
        self.url = _normalized(url, folder or Path.cwd())
        self._sqlite = self.url.get_backend_name() == "sqlite"
        self._lock_holders = _LockHolders()
        self.engine = sa.create_engine(
            self.url,
            connect_args=_SQLITE_SETTINGS if self._sqlite else _POSTGRES_TIMEOUTS,
            pool_pre_ping=not self._sqlite,
            max_overflow=40,
            pool_use_lifo=True,  # so that one connection's caches fill, and not every one's
            hide_parameters=True,
        )
        if self._sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        elif self.engine.driver == "psycopg2":
            sa.event.listen(self.engine, "do_connect", partial(_connect_to_postgres, self.patience))
        if read_only:
            if (self._sqlite and not Path(str(self.url.database)).exists()) or not self._revision():
                self.engine.dispose()
                self.engine = sa.create_engine("sqlite://")
                metadata.create_all(self.engine)
            return
        if self._sqlite:
            try:
                Path(f"{self.url.database}.locks").mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(
                    f"cannot keep a ledger at {self.url.database}: {error.strerror}"
                ) from None
        if self._revision() != REVISION:
            self._migrate()

    def close(self) -> None:
        self.engine.dispose()

    def names_of(self, vendor: str) -> list[str]:
        """Every name under which the vendor's rows may be stored, its first one first."""
        return [*self.former_vendors.get(vendor, ()), vendor]

    def of_vendor(self, table: sa.FromClause, vendor: str) -> sa.ColumnElement[bool]:
        """The SQL condition for the vendor's rows. Each keeps the name that it was stored under."""
        return table.c.vendor.in_(self.names_of(vendor))

    def has(self, table: sa.Table) -> bool:
        """One that is `read_only` may be of an earlier revision."""
        return not self.read_only or sa.inspect(self.engine).has_table(table.name)

    def rows(self, query: sa.Executable, **parameters: Any) -> Sequence[Any]:
        """Building a query costs more than running it, so a frequent one takes `parameters`."""
        with self.engine.connect() as connection:
            return connection.execute(query, parameters).all()

    def first(self, query: sa.Executable) -> Any:
        return next(iter(self.rows(query)), None)

    def value(self, query: sa.Executable) -> Any:
        row = self.first(query)
        return row[0] if row else None

    def execute(self, statement: sa.Executable) -> int:
        """Runs one statement in a transaction of its own, and counts the rows that it changed."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def transaction(
        self, while_waiting: Callable[[], object] = lambda: None
    ) -> Iterator[sa.Connection]:
        """`while_waiting` is called twice a second for as long as SQLite has another writer."""
        assert not self.read_only, "this ledger is open only for reading"
        with self.engine.begin() as connection:
            if self._sqlite:
                self._take_the_write_lock(connection, while_waiting)
            yield connection
            # If the server has restarted, a lock's work may be in other hands by now.
            for holder in self._lock_holders.connections:
                holder.execute(sa.select(1))

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Excludes every other user of this ledger, and says whether it was had.

        It ends with its holder's process, so work found half done under it was interrupted.
        A holder that has lost it with its connection can commit nothing more.
        """
        if not self._sqlite:
            return self._advisory_lock(name, wait)
        return exclusively(Path(f"{self.url.database}.locks", name), wait=wait)

    @contextmanager
    def lock_within(self, name: str, seconds: float) -> Iterator[bool]:
        """As `lock`, for one whose holder may be waiting on the outside."""
        gives_up = time.monotonic() + seconds
        while True:
            with self.lock(name, wait=False) as held:
                if held or time.monotonic() >= gives_up:
                    yield held
                    return
            time.sleep(_TRY_A_LOCK_EVERY_SECONDS)

    def lock_name(self, purpose: str, vendor: str) -> str:
        """Of a lock for one vendor. Processes from before and after a rename agree on it."""
        return f"{purpose}-{self.names_of(vendor)[0]}"

    def _take_the_write_lock(
        self, connection: sa.Connection, while_waiting: Callable[[], object]
    ) -> None:
        """Taking it later, after a read, would fail at once and not wait.

        Nothing can interrupt SQLite's own wait, so that is done half a second at a time.
        """
        began, sqlite = time.monotonic(), connection.connection.cursor()
        sqlite.execute("PRAGMA busy_timeout = 500")
        try:
            while True:
                try:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    return
                except OperationalError as error:
                    is_busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                    is_late = time.monotonic() - began > _SQLITE_BUSY_SECONDS
                    if not is_busy or is_late or self.patience.is_over_for(began):
                        raise
                while_waiting()
        finally:
            sqlite.execute(f"PRAGMA busy_timeout = {_SQLITE_BUSY_SECONDS * 1000}")
            sqlite.close()

    @contextmanager
    def _advisory_lock(self, name: str, wait: bool) -> Iterator[bool]:
        key = _LOCK_NAMESPACE << 32 | zlib.crc32(name.encode())
        take = sa.func.pg_advisory_lock(key) if wait else sa.func.pg_try_advisory_lock(key)
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(_NOTICE_A_VANISHED_HOLDER)
            held = bool(connection.scalar(sa.select(take))) or wait
            if not held:
                yield False
                return
            self._lock_holders.connections.append(connection)
            try:
                yield True
            finally:
                self._lock_holders.connections.remove(connection)
                try:
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(key)))
                except SQLAlchemyError:
                    connection.invalidate()  # which ends the lock, if it is not gone already

    def _revision(self) -> str | None:
        with self.engine.connect() as connection:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                return None
            return connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))  # type: ignore[no-any-return]

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        with self.lock("migration"):
            if (self._revision() or "") > REVISION:
                raise InputError("the ledger was written by a newer vendorwatch; upgrade this one")
            if self._sqlite:
                self.rows(sa.text("PRAGMA journal_mode = WAL"))
            with self.transaction() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "vendorwatch.ledger:migrations")
                command.upgrade(config, REVISION)


def insert_into(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that can say what to do on a conflict, which both databases spell alike."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects.sqlite import insert as sqlite_insert

        return sqlite_insert(table)
    from sqlalchemy.dialects.postgresql import insert

    return insert(table)


def insert_new(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> int:
    """Adds the rows whose keys are new, and counts them."""
    if not rows:
        return 0
    statement = insert_into(connection, table).on_conflict_do_nothing()
    if connection.dialect.name == "sqlite":
        # With RETURNING, each size of batch is a statement of its own, and SQLite keeps them all.
        return connection.execute(statement, rows).rowcount
    return len(connection.execute(statement.returning(*table.primary_key), rows).all())


def upsert(connection: sa.Connection, table: sa.Table, **row: Any) -> None:
    statement, key = insert_into(connection, table).values(row), list(table.primary_key)
    connection.execute(statement.on_conflict_do_update(index_elements=key, set_=row))


def _normalized(address: str, folder: Path) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (ArgumentError, ValueError):
        raise InputError("storage.database is not a valid database URL") from None
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg2")  # the driver that Dagster installs
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError("storage.database must name a file, as in sqlite:///ledger.db")
        return url.set(database=str(folder / str(url.database)))
    return url


def _connect_to_postgres(
    patience: Patience, _: object, __: object, ___: object, parameters: dict[str, Any]
) -> Any:
    from vendorwatch.ledger import postgres

    return postgres.connect(patience, **parameters)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
