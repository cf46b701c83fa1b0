from contextlib import ExitStack
from functools import cache

import pytest

from tests.remote.databases import HOSPITAL, Ehr
from tests.remote.servers import MariaDB, PostgreSQL, program, started


@pytest.fixture(scope="session")
def server_of():
    """Each server is started when a test first needs it."""
    with ExitStack() as stack:

        @cache
        def server_of(name):
            kind = {"postgresql": PostgreSQL, "mariadb": MariaDB}[name]
            if not program(kind.needs):
                pytest.skip(f"needs {kind.__name__}: {kind.needs} is not installed")
            return stack.enter_context(started(kind))

        yield server_of


@pytest.fixture
def empty(kind, server_of, tmp_path, monkeypatch):
    """A database of the test's `kind`, whose URL is in EHR_URL."""
    if kind in ("sqlite", "duckdb"):
        database = Ehr(kind, str(tmp_path / "ehr.db"))
    else:
        server = server_of(kind)
        if server.process.poll() is not None:
            server.start()
        database = Ehr(kind, server.new_database(), server)
    monkeypatch.setenv("EHR_URL", database.url)
    return database


@pytest.fixture
def ehr(empty):
    empty.run(HOSPITAL)
    return empty
