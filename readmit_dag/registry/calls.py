"""The calls that a care team records. A mistake is corrected by a further entry, never in place."""

import json
from collections.abc import Collection
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from readmit_dag.registry.ledger import ledger, stamp

# `withdrawn` only corrects an entry that should not have been made.
Outcome = Literal["reached", "no_answer", "declined", "call_back", "withdrawn"]
Entry = dict[str, Any]

_LATEST = """
    SELECT
        patient_id, encounter_id, outcome, call_back_on, called_at, recorded_by,
        coalesce(listed_at, called_at) AS listed_at
    FROM json_each(:ids) AS asked
    JOIN calls ON call_id = (
        SELECT call_id FROM entries
        WHERE patient_id = asked.value AND called_at < :before AND NOT is_corrected AND outcome <> 'withdrawn'
        ORDER BY called_at DESC, call_id DESC
        LIMIT 1
    )
"""


class NewCall(NamedTuple):
    patient_id: str
    outcome: Outcome
    recorded_by: str
    note: str = ""
    call_back_on: date | None = None
    # The episode that the patient is listed for, and the time of that list.
    encounter_id: str | None = None
    listed_at: datetime | None = None
    corrects: int | None = None
    request_key: str | None = None


class CorrectionError(ValueError):
    """The entry can't be corrected. The text says why."""


def record_call(output: Path, call: NewCall, now: datetime, ids: Collection[str] = ()) -> Entry:
    """It is on the disk when this returns. `ids` are the patient's other ids, whose calls it may correct."""
    values = call._asdict() | {
        "call_back_on": call.call_back_on and call.call_back_on.isoformat(),
        "listed_at": call.listed_at and stamp(call.listed_at),
        "called_at": stamp(now),
        "recorded_at": stamp(now),
    }
    with ledger(output, writes=True) as connection:

        def entry(call_id: int | None) -> Entry:
            return dict(
                connection.execute("SELECT * FROM entries WHERE call_id = ?", [call_id]).fetchone() or {}
            )

        repeated = connection.execute("SELECT call_id FROM calls WHERE request_key = ?", [call.request_key])
        if found := repeated.fetchone():
            return entry(found["call_id"])
        if call.corrects is not None:
            wrong = entry(call.corrects)
            if wrong.get("patient_id") not in (call.patient_id, *ids):
                raise CorrectionError("this patient has no call with that id")
            if wrong["is_corrected"]:
                raise CorrectionError("that entry has already been corrected, so correct the newer one")
            values |= {name: wrong[name] for name in ("encounter_id", "called_at", "listed_at")}
        insert = f"INSERT INTO calls ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return entry(connection.execute(insert, list(values.values())).lastrowid)


def calls_to(output: Path, ids: Collection[str]) -> list[Entry]:
    """Every entry for any of one person's ids, oldest first."""
    query = "SELECT * FROM entries WHERE patient_id IN (SELECT value FROM json_each(?)) ORDER BY call_id"
    with ledger(output) as connection:
        return list(map(dict, connection.execute(query, [json.dumps(list(ids))])))


def latest_calls(output: Path, ids: Collection[str], before: datetime | None = None) -> dict[str, Entry]:
    """By id, the last call that stands."""
    asked = {"ids": json.dumps(list(ids)), "before": stamp(before) if before else "never"}
    with ledger(output) as connection:
        return {row["patient_id"]: dict(row) for row in connection.execute(_LATEST, asked)}
