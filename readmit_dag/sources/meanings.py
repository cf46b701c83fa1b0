"""What the codes in a column mean: by the built-in spellings, the format's, and then the project's."""

import re
from collections.abc import Mapping

from readmit_dag.database import code_table
from readmit_dag.sources.reading import plain_name
from readmit_dag.tables import Column

# Under `values`, the meaning of a site's ways to say "not known".
UNKNOWN = "unknown"
# The measure whose values, such as 120/80, become `sbp` and `dbp`.
BLOOD_PRESSURE = "blood_pressure"


def code_key(text: str) -> str:
    """The twin of the macro of this name."""
    is_literal = re.fullmatch(r"-?\d+(\.0+)?|[\W_]+", text)
    return re.sub(r"(\d)\.0+$", r"\1", text) if is_literal else plain_name(text)


def allowed_values(column: Column) -> list[str] | None:
    """What a site's codes may be mapped to. None is anything."""
    if column.value_set:
        rows = code_table("value_sets")
        return [row["value"] for row in rows if row["value_set"] == column.value_set and row["value"]]
    if column.name == "measure":
        return [*(row["measure"] for row in code_table("measures")), *column.own_values, BLOOD_PRESSURE]
    return {"flag": ["true", "false"], "acuity": list("12345")}.get(column.type)


def meanings_of(column: Column, *stated: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Each code of a column with its meaning, later statements overriding. An empty one is "not known"."""
    built_in = {
        row["value"]: (row["value"], *row["spellings"].split(";"))
        for row in code_table("value_sets")
        if row["value_set"] == column.value_set
    }
    return stated_meanings(built_in, *stated)


def stated_meanings(*stated: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Like `meanings_of`, without the built-in spellings."""
    keys: dict[str, str] = {}
    written: set[str] = set()
    for values in stated:
        for meaning, codes in values.items():
            keys |= {code_key(code): "" if meaning == UNKNOWN else meaning for code in codes if code}
            written.update(filter(None, codes))
    # A code spelled as it was stated is found without working out its key.
    return {code: keys[code_key(code)] for code in sorted(written)} | keys
