"""A cohort's lists of codes, and which episodes have a code on each."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from readmit_dag.database import Database, sql
from readmit_dag.settings.codes import Codes
from readmit_dag.settings.cohort import Cohort


@dataclass(frozen=True)
class CodeList:
    """A part of one `way` to meet a `criterion`, as sql/cohorts/conditions.sql reads it."""

    criterion: str
    codes: Codes
    way: int = 0
    is_barred: bool = False
    principal_only: bool = False
    days_before: int = 0


def lists_of_condition(rules: Cohort, criterion: str) -> Iterator[CodeList]:
    """Way 0 is the cohort's `diagnoses`, and each of `also` is another."""
    yield CodeList(criterion, rules.diagnoses, principal_only=rules.principal_only)
    for way, codes in enumerate(rules.also, 1):
        yield CodeList(criterion, codes.principal, way, principal_only=True)
        yield CodeList(criterion, codes.diagnoses, way)
        yield CodeList(criterion, codes.procedures, way)
        yield CodeList(criterion, codes.without_diagnoses, way, is_barred=True)


def lists_of(rules: Cohort) -> list[CodeList]:
    return [
        *lists_of_condition(rules, "condition"),
        CodeList("without_diagnoses", rules.without_diagnoses, principal_only=rules.without_principal_only),
        CodeList("procedures", rules.procedures),
        CodeList("without_procedures", rules.without_procedures, days_before=rules.without_procedures_days),
    ]


def match_codes(database: Database, table: str, lists: Sequence[CodeList], kind: str = "diagnosis") -> None:
    """Create a table of the recorded codes of one kind that are on any of the lists."""
    needed = [(each.criterion, each.way) for each in lists if each.codes and not each.is_barred]
    rows = [
        vars(each)
        | {
            "list": number,
            "codes": None,
            "needed": needed.count((each.criterion, each.way)),
            "sevenths": "".join(getattr(each.codes, "seventh_characters", ())).upper(),
            "ranges": each.codes.ranges(),
            "categories": each.codes.categories(),
        }
        for number, each in enumerate(lists)
        if each.codes and each.codes.kind == kind
    ]
    database.set(code_lists=json.dumps(rows))
    query = sql(
        "cohorts/matching_codes",
        kind="diagnoses" if kind == "diagnosis" else "procedures",
        recorded="diagnoses" if kind == "diagnosis" else "recorded_procedures",
        has_categories=any(row["categories"] for row in rows),
    )
    database.table(table, query)


def find_codes(database: Database, rules: Cohort) -> None:
    """Create `matching_codes`, which are diagnoses, and `episode_codes`, in a database of episodes."""
    lists = lists_of(rules)
    match_codes(database, "matching_codes", lists)
    database.table("episode_codes", sql("cohorts/episode_diagnoses", matching="matching_codes"))
    if rules.reads_procedures:
        database.view("recorded_procedures", sql("cohorts/recorded_procedures"))
        match_codes(database, "matching_procedures", lists, "procedure")
        database.execute(f"INSERT INTO episode_codes {sql('cohorts/episode_procedures')}")
