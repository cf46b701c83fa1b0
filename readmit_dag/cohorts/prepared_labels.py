"""Keeps a prepared table's unknown labels unknown. A comparison such as `back = 'Y'` would make None a 0."""

from readmit_dag.database import Database, sql
from readmit_dag.sources.queries import handles_null, texts_in


def empty_unknown_cells(database: Database, label: str, headers: list[str], where: str) -> None:
    """In `cells`, for the headers that the label reads. A word that the label itself names is left to it."""
    database.set(label_literals=texts_in(label), handles_null=handles_null(label, where))
    database.table("label_values", sql("prepared/label_values", names=headers))
    database.table("cells", sql("prepared/label_cells", names=headers))


def doubtful_labels(database: Database, headers: list[str]) -> list[str]:
    """What stops the study, once `eligibility` has its labels."""
    problems = []
    for found in database.rows(sql("prepared/doubtful_labels", names=headers)):
        value = f'"{found["quoted"]}"' if found["quoted"] else "a value that is neither yes nor no"
        problems.append(
            f'"{found["name"]}" has {value} in {found["rows"]:,} rows, which may mean that the outcome is '
            "not known. If so, list it under missing. If not, name it in label, as in NOT IN ('no', 'none')."
        )
    return problems
