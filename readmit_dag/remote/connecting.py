"""One connection, in one transaction, to the database that an environment variable names."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

import readmit_dag.remote.duckdb_dialect  # noqa: F401
from readmit_dag.database import duckdb_config
from readmit_dag.errors import ReadmitError
from readmit_dag.remote.failures import worded
from readmit_dag.settings.databases import Address, DatabaseSource
from readmit_dag.settings.project import Project

# For a URL that names no driver: the one that our extra installs, and that extra.
_DRIVERS = {
    "postgresql": ("postgresql+psycopg", "postgresql"),
    "postgres": ("postgresql+psycopg", "postgresql"),
    "mariadb": ("mariadb+pymysql", "mariadb"),
    "mysql": ("mysql+pymysql", "mariadb"),
    "mssql": ("mssql+pyodbc", "sqlserver"),
    "oracle": ("oracle+oracledb", "oracle"),
    "duckdb": ("duckdb+readmit", ""),
}
_MYSQL, _FILES = ("mariadb", "mysql"), ("sqlite", "duckdb")
# By SQLAlchemy's name of the dialect, the statements that begin a transaction, in this order.
_Statements = dict[str, tuple[str, ...]]
_READ_ONLY: _Statements = {
    "postgresql": ("SET TRANSACTION READ ONLY",),
    **dict.fromkeys(_MYSQL, ("SET SESSION TRANSACTION READ ONLY",)),
    "sqlite": ("PRAGMA query_only = true",),
    # This is its snapshot too.
    "oracle": ("SET TRANSACTION READ ONLY",),
}
_SNAPSHOTS: _Statements = {
    "postgresql": ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",),
    **dict.fromkeys(
        _MYSQL,
        (
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT",
        ),
    ),
    "mssql": ("SET TRANSACTION ISOLATION LEVEL SNAPSHOT",),
}
_SESSIONS: _Statements = {
    "postgresql": (
        "SET LOCAL statement_timeout = '{seconds}s'",
        "SET LOCAL TimeZone = '{zone}'",
        "SET LOCAL DateStyle = 'ISO'",
        "SET LOCAL extra_float_digits = 1",
    ),
    "sqlite": ("BEGIN",),
    "duckdb": ("SET TimeZone = '{zone}'", "SET enable_progress_bar = false", "BEGIN"),
}
_MOST_SECONDS_TO_CONNECT = 30


@contextmanager
def _cut_off_after(seconds: int, driver: Any) -> Iterator[None]:
    """PostgreSQL's own timeout needs a server that still runs, and its client has none."""
    started = time.monotonic()
    with socket.socket(fileno=os.dup(driver.fileno())) as line:
        timer = threading.Timer(seconds, line.shutdown, [socket.SHUT_RDWR])
        timer.start()
        try:
            yield
        except Exception:
            if time.monotonic() - started < seconds:
                raise
            raise TimeoutError("timed out") from None
        finally:
            timer.cancel()


@dataclass(frozen=True)
class Link:
    connection: sa.Connection
    address: Address
    section: str

    @property
    def kind(self) -> str:
        return self.connection.dialect.name

    @property
    def driver(self) -> Any:
        """The driver's own connection."""
        return self.connection.connection.driver_connection

    @property
    def is_mysql(self) -> bool:
        return self.kind in _MYSQL

    @contextmanager
    def worded(self, subject: str, statement: str = "") -> Iterator[None]:
        """For all that asks the server something."""
        errors = self.connection.dialect.loaded_dbapi.Error
        is_libpq = self.connection.dialect.driver in ("psycopg", "psycopg2")
        with (
            worded(subject, str(self.address.url_env), self.section, errors, statement),
            _cut_off_after(self.address.timeout_seconds + 1, self.driver) if is_libpq else nullcontext(),
        ):
            yield

    def run(self, statement: str, **options: Any) -> sa.CursorResult[Any]:
        """As it is written: a colon or a percent sign in it marks no parameter."""
        return self.connection.exec_driver_sql(statement, execution_options={"no_parameters": True} | options)

    def quoted(self, name: str) -> str:
        quoted = self.connection.dialect.identifier_preparer.quote(name)
        # It doubles percent signs for the drivers whose parameters have them.
        return quoted.replace("%%", "%") if quoted.count("%") > name.count("%") else quoted

    def in_schema(self, name: str) -> str:
        return ".".join(map(self.quoted, filter(None, [self.address.schema_name, name])))


def _url(project: Project, variable: str) -> sa.URL:
    if not (text := os.environ.get(variable, "").strip()):
        raise ReadmitError(f"The environment variable {variable} is not set. Put the database's URL in it.")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or ""):
        raise ReadmitError(
            f"{variable} is not a URL like postgresql://user:password@host/database. "
            "In a password, write @ as %40 and % as %25."
        )
    if url.get_backend_name() in _FILES:
        url = url.set(database=str(project.path(url.database or "")))
    return url.set(drivername=_DRIVERS.get(url.drivername, (url.drivername,))[0])


def _driver_options(project: Project, url: sa.URL, seconds: int, is_reading: bool) -> dict[str, Any]:
    to_connect = {"connect_timeout": min(seconds, _MOST_SECONDS_TO_CONNECT)}
    # Without keepalives, a network that has gone is noticed after two hours.
    libpq = to_connect | {"client_encoding": "utf8", "keepalives_idle": 60, "keepalives_interval": 10}
    by_driver: dict[str, dict[str, Any]] = {
        "psycopg": libpq,
        "psycopg2": libpq,
        "pymysql": to_connect | {"read_timeout": seconds, "write_timeout": seconds},
        "pysqlite": {"timeout": seconds, "isolation_level": None},
        "readmit": {"read_only": is_reading, "config": duckdb_config(project.settings)},
        "snowflake": {"session_parameters": {"CLIENT_TELEMETRY_ENABLED": False}},
        "databricks": {"enable_telemetry": False},
    }
    options = by_driver.get(url.get_driver_name(), {})
    return {name: value for name, value in options.items() if name not in url.query}


def _engine(project: Project, url: sa.URL, address: Address, is_reading: bool) -> sa.Engine:
    try:
        options = _driver_options(project, url, address.timeout_seconds, is_reading)
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options, hide_parameters=True)
    except (sa.exc.NoSuchModuleError, ImportError):
        extra = _DRIVERS.get(url.get_backend_name(), ("", ""))[1]
        advice = f'the extra, as in pip install ".[{extra}]"' if extra else "its SQLAlchemy dialect"
        raise ReadmitError(f"The driver for {address.url_env} is not installed. Install {advice}.") from None
    except (sa.exc.ArgumentError, ValueError, TypeError):
        raise ReadmitError(f"{address.url_env} has an option that its driver can't read.") from None


@contextmanager
def connected(project: Project, address: Address) -> Iterator[Link]:
    """A source is only read, from one snapshot. What is exported is undone unless the block commits it."""
    is_reading, section, opening = False, "[export]", [_SESSIONS]
    if isinstance(address, DatabaseSource):
        is_reading, section = True, "[source]"
        opening = [_READ_ONLY, _SNAPSHOTS if address.snapshot else {}, _SESSIONS]
    variable = str(address.url_env)
    url = _url(project, variable)
    kind, subject = url.get_backend_name(), f"The database of {section}"
    is_new_file = kind in _FILES and not Path(str(url.database)).is_file()
    if is_reading and is_new_file:
        raise ReadmitError(f"There is no file {url.database}, which {variable} names.")
    engine = _engine(project, url, address, is_reading)
    with worded(subject, variable, section, engine.dialect.loaded_dbapi.Error):
        link = Link(engine.connect(), address, section)
    driver = link.driver
    try:
        if is_new_file:
            Path(str(url.database)).chmod(0o600)
        with link.worded(subject):
            for statement in (each for step in opening for each in step.get(kind, ())):
                link.run(statement.format(seconds=address.timeout_seconds, zone=project.settings.timezone))
        yield link
    finally:
        # Unlike `close`, this tries no rollback on a connection that may be lost. The server does that.
        link.connection.invalidate()
        # PyMySQL would go on to read the rest of a broken result, and print that it can't.
        if link.is_mysql and (result := getattr(driver, "_result", None)):
            result.unbuffered_active = False
