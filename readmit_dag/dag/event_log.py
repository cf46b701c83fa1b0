"""Dagster's SQLite event log, with its connections kept open for the length of one command.

Dagster's own makes a new engine for each event, which is most of what a night with nothing new costs.
"""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from dagster._core.storage.event_log import SqliteEventLogStorage

_INDEX, _BUSY_SECONDS = "index", 30


class OpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    @cached_property
    def _engines(self) -> dict[str, sa.Engine]:
        return {}

    def run_connection(self, run_id: Any = None) -> AbstractContextManager[sa.Connection]:
        if run_id not in self._engines:
            # The first connection creates the database.
            with super().run_connection(run_id) as first:
                engine = sa.create_engine(first.engine.url, connect_args={"timeout": _BUSY_SECONDS})
            # A power cut may then lose the last events, which no result depends on.
            sa.event.listen(
                engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = NORMAL")
            )
            self._engines[run_id] = engine
        return self._engines[run_id].begin()

    def index_connection(self) -> AbstractContextManager[sa.Connection]:
        return self.run_connection(_INDEX)

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()
