"""Lets a later file replace an earlier one's rows, before a format's SQL joins or counts them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from readmit_dag.database import identifier, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.sources.reading import Reader, union


@dataclass(frozen=True)
class Versions:
    """How the files of one view replace each other's rows."""

    # The columns that identify a row. A FHIR resource has its id.
    key: tuple[str, ...]
    # Each file's place in time, and why that is not known if it isn't.
    places: tuple[int, ...]
    doubt: str = ""


def keep_latest(
    reader: Reader, view: str, paths: Sequence[Path], versions: Versions, updated_at: str
) -> bool:
    """Leave out of a view the rows that a later file replaces, and tell whether it has a key for that."""
    database = reader.database
    columns = [name.lower() for name in database.columns(f"FROM {identifier(view)}")]
    if columns == ["resource"]:
        key, updated = "(resource ->> '$.id')", "resource ->> '$.meta.lastUpdated'"
    elif versions.key and {name.lower() for name in versions.key} <= set(columns):
        key = " || chr(31) || ".join(f"read_id({identifier(name)})" for name in versions.key)
        updated = identifier(updated_at) if updated_at.lower() in columns else "NULL::VARCHAR"
    else:
        return False
    placed = zip(paths, versions.places, strict=True)
    selects = [f"SELECT *, {place} AS _place FROM ({reader.selects[path]})" for path, place in placed]
    files, replaced = f"({union(selects, columns)})", identifier(f"replaced_{view}")
    database.table(f"replaced_{view}", sql("staging/replaced_rows", files=files, key=key, updated_at=updated))
    if versions.doubt and database.value(f"SELECT bool_or(NOT _is_timed) FROM {replaced}"):
        raise ReadmitError(versions.doubt)
    if database.value(f"SELECT count(*) FROM {replaced}"):
        is_replaced = f"{key} = _key AND _place <> _latest"
        database.view(view, f"SELECT * EXCLUDE (_place) FROM {files} ANTI JOIN {replaced} ON {is_replaced}")
    return True
