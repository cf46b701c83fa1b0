"""Which of a hospital's own facts become features."""

from collections.abc import Iterator
from typing import Any

from readmit_dag.database import Database, sql
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT

FACT_PREFIX = "fact_"
_MOST_FACTS = 200


def _common_facts(database: Database) -> list[dict[str, Any]]:
    query = sql("features/common/fact_names", fewest_patients=SMALLEST_COUNT)
    database.execute(f"CREATE TEMP TABLE IF NOT EXISTS fact_names AS {query}")
    return database.rows("FROM fact_names ORDER BY place")


def fact_names(database: Database) -> list[dict[str, Any]]:
    return sorted(_common_facts(database)[:_MOST_FACTS], key=lambda fact: fact["name"])


def notes_on_facts(database: Database) -> Iterator[str]:
    if len(_common_facts(database)) > _MOST_FACTS:
        yield f"Only the {_MOST_FACTS} facts that have been recorded the longest are features."
    if mixed := [fact["name"] for fact in fact_names(database) if fact["has_words"]]:
        yield f"These facts are numbers, so their other values count as missing: {', '.join(mixed)}."
