"""A diagnosis in words: the official title of its ICD-10-CM or ICD-9-CM code, or else of its category."""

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
