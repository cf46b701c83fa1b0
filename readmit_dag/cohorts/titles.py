"""Codes in words: the official title of a diagnosis or of its category, and AHRQ's name for a procedure."""

import re
from functools import cache

from readmit_dag.database import Database, code_table, sql


@cache
def _titles() -> dict[tuple[str, str], str]:
    return {(row["system"], row["code"]): row["title"] for row in code_table("cms/diagnosis_titles")}


def diagnosis_title(system: str | None, code: str | None) -> str | None:
    """`system` is `icd10` or `icd9`. Any other code, and one in no category, has no title."""
    if system is None or code is None:
        return None
    plain = code.replace(".", "").upper()
    return _titles().get((system, plain[:4])) or _titles().get((system, plain[:3]))


def create_diagnosis_titles(database: Database) -> None:
    """Create the table `diagnosis_titles`, and the macro `diagnosis_title(system, code)` that reads it."""
    database.execute(sql("cohorts/diagnosis_titles"))


@cache
def _procedure_names(system: str) -> dict[str, str]:
    """AHRQ's names have semicolons in place of commas."""
    names = {row["ccs"]: row["name"] for row in code_table("cms/ccs_names") if row["kind"] == "procedure"}
    return {
        row["prefix"]: names[row["ccs"]].replace(";", ",")
        for row in code_table(f"cms/ccs_procedures_{system}")
        if row["ccs"] in names
    }


def procedure_title(system: str, code: str) -> str | None:
    """The name of the CCS category of an ICD procedure, whose system and code are as features have them."""
    if not (found := re.match("icd(9|10)", system)):
        return None
    names = _procedure_names(found[0])
    return next((names[code[:size]] for size in range(len(code), 0, -1) if code[:size] in names), None)
