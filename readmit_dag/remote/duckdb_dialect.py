"""As much of a SQLAlchemy dialect as a pull and an export need, so that a DuckDB file needs no driver."""

from typing import Any

import duckdb
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect

_TYPES = {
    "BIGINT": sa.BigInteger,
    "BOOLEAN": sa.Boolean,
    "DATE": sa.Date,
    "DOUBLE": sa.Double,
    "TIMESTAMP WITH TIME ZONE": sa.DateTime,
    "VARCHAR": sa.Text,
}
_IN_SCHEMA = (
    "table_catalog = current_database() AND lower(table_schema) = lower(coalesce(?, current_schema()))"
)


class _Cursor:
    """DuckDB's own cursor is a new connection, outside the transaction."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def close(self) -> None:
        pass


class _Connection:
    def __init__(self, file: str, read_only: bool, config: dict[str, Any]) -> None:
        self.own = duckdb.connect(file, read_only=read_only, config=config)
        self.commit, self.close = self.own.commit, self.own.close

    def cursor(self) -> _Cursor:
        return _Cursor(self.own)

    def rollback(self) -> None:
        """Closing undoes an open transaction, and a connection is never used again after a failure."""


class _Types(sa.sql.compiler.GenericTypeCompiler):
    def visit_datetime(self, type_: Any, **options: Any) -> str:
        return "TIMESTAMPTZ"


class _Names(sa.sql.compiler.IdentifierPreparer):
    def _requires_quotes(self, value: str) -> bool:
        return True


class DuckDBDialect(DefaultDialect):
    name, driver, default_paramstyle = "duckdb", "duckdb", "qmark"
    type_compiler_cls, preparer = _Types, _Names
    supports_native_boolean = supports_statement_cache = True
    supports_sane_rowcount = supports_sane_multi_rowcount = False

    @classmethod
    def import_dbapi(cls) -> Any:
        return duckdb

    def connect(self, *arguments: Any, **options: Any) -> Any:
        return _Connection(options["database"], options.get("read_only", False), options.get("config", {}))

    def _tables(self, connection: sa.Connection, schema: str | None, kind: str) -> list[str]:
        query = f"SELECT table_name FROM information_schema.tables WHERE {_IN_SCHEMA} AND table_type = ?"
        return list(connection.exec_driver_sql(query, (schema, kind)).scalars())

    def get_table_names(self, connection: sa.Connection, schema: str | None = None, **_: Any) -> list[str]:
        return self._tables(connection, schema, "BASE TABLE")

    def get_view_names(self, connection: sa.Connection, schema: str | None = None, **_: Any) -> list[str]:
        return self._tables(connection, schema, "VIEW")

    def get_columns(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> list[Any]:
        query = (
            f"SELECT column_name, data_type FROM information_schema.columns WHERE {_IN_SCHEMA} "
            "AND table_name = ? ORDER BY ordinal_position"
        )
        found = connection.exec_driver_sql(query, (schema, table_name))
        return [{"name": name, "type": _TYPES.get(kind, sa.types.NullType)()} for name, kind in found]


sa.dialects.registry.register("duckdb.readmit", __name__, DuckDBDialect.__name__)
