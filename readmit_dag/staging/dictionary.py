"""The data dictionary. `python -m readmit_dag.staging.dictionary > docs/data-dictionary.md` renews it."""

from collections.abc import Iterable, Sequence

from readmit_dag.database import code_table
from readmit_dag.sources.meanings import allowed_values
from readmit_dag.tables import TABLES, Column

_OPENING = """\
# Data dictionary

The staged tables, which are also the `native` format. A **bold** column must exist. Ids and codes are
always text. `python -m readmit_dag.staging.dictionary` generates this page from `readmit_dag/tables.py`.
"""
_TYPES = {"id": "text", "flag": "true or false", "rank": "whole number", "acuity": "1 to 5"}


def _table(headers: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |\n" for cells in [headers, ["---"] * len(headers), *rows])
    return "".join(lines)


def _listed(values: Iterable[str]) -> str:
    return ", ".join(f"`{value}`" for value in values if value)


def _described(column: Column) -> list[str]:
    name = f"**`{column.name}`**" if column.is_required else f"`{column.name}`"
    holds = (
        _listed(allowed_values(column) or []) if column.value_set else _TYPES.get(column.type, column.type)
    )
    return [name, holds, column.description]


def _measure(row: dict[str, str]) -> list[str]:
    others = [each["unit"] for each in code_table("unit_conversions") if each["measure"] == row["measure"]]
    loinc, possible = _listed(row["loinc"].split(";")), f"{row['min']} to {row['max']}"
    return [_listed([row["measure"]]), loinc, _listed([row["unit"]]), possible, _listed(others)]


def dictionary() -> str:
    sections = [
        f"## `{table.name}`\n\n{table.description}{' Required.' if table.is_required else ''}\n\n"
        + _table(["Column", "Holds", "Meaning"], map(_described, table.read_columns))
        for table in TABLES.values()
    ]
    spellings = (
        [
            row["value_set"].replace("_", " "),
            _listed([row["value"]]) or "empty",
            _listed(row["spellings"].split(";")),
        ]
        for row in code_table("value_sets")
        if row["spellings"]
    )
    sections += [
        "## Other spellings of coded values\n\nThe numbers for a disposition are UB-04 status codes. "
        "[Row rules](row-rules.md#dispositions) says when they apply, and which wordings are read too.\n\n"
        + _table(["Of", "Value", "Also written"], spellings),
        "## Measures\n\nLOINC is copyright Regenstrief Institute. The limits follow mimic-code, ricu and "
        "mimic3-benchmarks, except those from `albumin` on, which are our own judgement. Troponin I and T "
        "can't be converted into each other; `troponin` is for a laboratory that has one assay and doesn't "
        "name it.\n\n"
        + _table(
            ["Measure", "LOINC", "Unit", "Possible", "Converted from"], map(_measure, code_table("measures"))
        ),
    ]
    return "\n".join([_OPENING, *sections])


if __name__ == "__main__":
    print(dictionary(), end="")
