"""Finds the column that seems to name the patients of a prepared table whose study names none."""

import re
from collections.abc import Collection

from readmit_dag.database import Database, code_table, sql
from readmit_dag.sources.text_files import squashed

_NUMBER = "(id|identifier|no|nbr|num|number|key)"
_OF_A_PERSON = re.compile(
    rf".*(patient|person|subject|member|beneficiary|nhs|medicalrecord){_NUMBER}|(pat|pt|p|bene){_NUMBER}|.*mrn"
)
# Below this, a column's values are rather kinds of something, such as wards or doctors.
_VARIED_SHARE = 0.1
# So many values are not kinds of patient, and don't each keep to one sex by chance.
_MANY = 20


def _names_a_patient(header: str) -> bool:
    (known,) = (row for row in code_table("export_names") if row["column"] == "patient_id")
    name = squashed(header)
    return name in map(squashed, known["names"].split(";")) or bool(_OF_A_PERSON.fullmatch(name))


def _names_an_id(header: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", header)
    return bool(words and re.fullmatch(_NUMBER, words[-1].lower()))


def likely_patient_column(
    database: Database, headers: list[str], features: Collection[str], sex: str | None
) -> str | None:
    """Of the table `cells`. An id that never repeats and is no feature does no harm, and is passed over."""
    found = database.rows(sql("prepared/repeats", headers=headers, sex=sex))
    by_name = (
        column["name"]
        for column in found
        if _names_a_patient(column["name"])
        and (column["distinct_values"] >= _MANY or column["distinct_share"] >= _VARIED_SHARE)
        and (column["repeated_values"] or column["name"] in features)
    )
    by_values = (
        column["name"]
        for column in found
        if column["is_like_ids"]
        and column["distinct_share"] >= _VARIED_SHARE
        and column["repeated_values"] >= _MANY
        and (column["keeps_sex"] or _names_an_id(column["name"]))
    )
    return next(by_name, None) or next(by_values, None)
