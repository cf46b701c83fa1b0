"""A Parquet file's columns as text, with whole numbers written as such."""

import re
from pathlib import Path

from readmit_dag.database import Database, identifier, parquet


def as_text(database: Database, path: Path, header: str, sql_type: str) -> str:
    """Oracle writes the id 7 as 7.0000000000, and pandas as 7.0. Among fractions, 428.0 may be a code."""
    cell = identifier(header)
    if not re.fullmatch(r"DOUBLE|FLOAT|DECIMAL\(\d+,[1-9]\d*\)", sql_type) or database.rows(
        f"SELECT 1 FROM {parquet(path)} WHERE {cell} <> trunc({cell}) LIMIT 1"
    ):
        return f"{cell}::VARCHAR"
    if sql_type.startswith("DECIMAL"):
        return f"{cell}::HUGEINT::VARCHAR"
    # Past this, digits were lost. The exponent shows that, and an id with one is refused.
    exact = 2**24 if sql_type == "FLOAT" else 2**53
    return (
        f"CASE WHEN abs({cell}) <= {exact} THEN {cell}::BIGINT::VARCHAR "
        f"WHEN NOT isnan({cell}) THEN printf('%.16e', {cell}) END"
    )
