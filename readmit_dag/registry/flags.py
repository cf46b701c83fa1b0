"""Each episode's first flag, and the arm that a person is assigned to with theirs."""

import hmac
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from readmit_dag.registry.ledger import ledger, ledger_file


def arm_of(secret: bytes, patient_id: str, hold_back: float) -> str:
    """Nobody without the secret can foresee it, and it depends on nothing about the patient."""
    draw = int.from_bytes(hmac.digest(secret, patient_id.encode(), "sha256")[:8]) / 2**64
    return "held_back" if draw < hold_back else "listed"


def record_flags(output: Path, flags: Sequence[Mapping[str, Any]], hold_back: float) -> None:
    """Each has the table's columns, with `is_assigned` for the last two: whether its person has an arm."""
    if not flags:
        return
    with ledger(output, writes=True) as connection:
        secret = connection.execute("SELECT secret FROM lottery").fetchone()[0]
        for flag in flags:
            row = dict(flag)
            if not row.pop("is_assigned") and hold_back:
                row |= {"arm": arm_of(secret, row["patient_id"], hold_back), "hold_back": hold_back}
            insert = f"INSERT INTO flags ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            connection.execute(insert, list(row.values()))


def rename_flags(output: Path, old: str, new: str) -> None:
    if ledger_file(output).exists():
        with ledger(output, writes=True) as connection:
            connection.execute("UPDATE flags SET study = ? WHERE study = ?", [new, old])
