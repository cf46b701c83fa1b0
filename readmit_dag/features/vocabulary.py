"""A study's features, values and outcome in words."""

import re
import textwrap
from fnmatch import fnmatchcase
from functools import cache

import polars as pl

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.titles import diagnosis_title, procedure_title
from readmit_dag.database import code_table
from readmit_dag.features.facts import FACT_PREFIX
from readmit_dag.settings.families import families
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary

MISSING = "Not recorded"
_SYSTEMS = {"icd9": "ICD-9", "icd10": "ICD-10", "snomed": "SNOMED", "cpt": "CPT"}
_UNITS = {
    "Cel": "°C",
    "mm[Hg]": "mmHg",
    "10*3/uL": "10³/µL",
    "/min": "per minute",
    "{score}": "",
    "{INR}": "",
}
_PERIODS = {
    "before": "in the year before",
    "during": "during the stay",
    "after": "since discharge",
    "census": "at arrival",
}
_LONGEST_TITLE = 80
_SPANS = {"72h": "72 hours", "365d": "year"}


@cache
def _titles() -> dict[str, str]:
    """Each family's own, and those of measures and conditions, which several families have."""
    own = {name: title for family in families().values() for name, title in family.titles.items()}
    return {row["name"]: row["title"] for row in code_table("titles")} | own


def _as_words(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def built_in_title(name: str) -> str:
    if name in _titles():
        return _titles()[name]
    if name.startswith(FACT_PREFIX):
        return _as_words(name.removeprefix(FACT_PREFIX))
    if found := re.fullmatch(r"(before|during|after|census)_(mean_)?(.+)", name):
        return f"{built_in_title(found[3])}{', mean' if found[2] else ''} {_PERIODS[found[1]]}"
    if found := re.fullmatch(r"(.+)_(first|last)", name):
        units = {row["measure"]: row["unit"] for row in code_table("measures")} | {"mean_pressure": "mm[Hg]"}
        unit = _UNITS.get(units.get(found[1], ""), units.get(found[1]))
        return f"{built_in_title(found[1])}, {found[2]}" + (f" ({unit})" if unit else "")
    if found := re.fullmatch(r"(.+)_(72h|\d+d)", name):
        return f"{built_in_title(found[1])} in the past {_SPANS.get(found[2], f'{found[2][:-1]} days')}"
    if name.startswith("chapter_"):
        return f"Number of diagnoses: {built_in_title(name.removeprefix('chapter_')).lower()}"
    return built_in_title(name.removeprefix("has_")) if name.startswith("has_") else _as_words(name)


def code_in_words(feature: str, value: str) -> str | None:
    """A code after its title, where it has one."""
    system, _, code = value.partition(":")
    title = (procedure_title if "procedure" in feature else diagnosis_title)(system, code)
    if title:
        return f"{textwrap.shorten(title.replace(';', ','), _LONGEST_TITLE, placeholder='…')} ({code})"
    return f"{_SYSTEMS[system]} {code}" if system in _SYSTEMS and code else None


def in_a_sentence(title: str) -> str:
    """An abbreviation keeps its capitals."""
    return re.sub(r"^[A-Z](?=[a-z]+\b)", lambda first: first[0].lower(), title)


def finding_in_words(text: str) -> str:
    """Measures get their titles, and the names of columns are set off."""
    titles = {row["measure"]: in_a_sentence(built_in_title(row["measure"])) for row in code_table("measures")}
    return " ".join(titles.get(word, f"“{word}”" if "_" in word else word) for word in text.split(" "))


class Vocabulary:
    """The study's own `[wording]` comes first."""

    def __init__(self, study: Study) -> None:
        self._study, self._own = study, study.wording

    def _own_measure(self, feature: str) -> str | None:
        name = feature.removesuffix("_last")
        if name == feature or not (measure := self._study.features.measures.get(name)):
            return None
        return f"{measure.title or _as_words(name)}, last ({measure.unit})"

    def feature(self, name: str) -> str:
        return (
            self._own.features.get(name)
            or self._own_measure(name)
            or (_as_words if self._study.table else built_in_title)(name)
        )

    def value(self, feature: str, value: object) -> str:
        if value is None:
            return MISSING
        own = {
            _as_words(key).lower(): words
            for pattern, named in self._own.values.items()
            if feature == pattern or fnmatchcase(feature, pattern)
            for key, words in named.items()
        }
        plain = _as_words(str(value))
        return own.get(plain.lower()) or code_in_words(feature, str(value)) or plain

    def values(self, column: pl.Series) -> pl.Series:
        column = column.cast(str)
        return column.replace_strict({value: self.value(column.name, value) for value in column.unique()})

    def column(self, name: str) -> str:
        """A model's column: a feature, one of its values, or a flag that it is missing or outlying."""
        feature, is_value, value = name.partition("=")
        if is_value:
            known = {"(missing)": MISSING, "(other)": "Other"}
            return f"{self.feature(feature)}: {known.get(value) or self.value(feature, value)}"
        if found := re.fullmatch(r"(.+)_is_(missing|low|high)", name):
            return f"{self.feature(found[1])}: {found[2].replace('missing', MISSING.lower())}"
        return self.feature(name)

    @property
    def rows(self) -> str:
        cohort = self._study.cohort
        usual = "rows" if not cohort else "visits" if cohort.kind in ("emergency", "outpatient") else "stays"
        return self._own.rows or usual

    def events(self, cohort: Summary) -> str:
        if self._own.events or self._study.table:
            return self._own.events or "events"
        return outcome_of(self._study).given(cohort["_notes"]).event_noun(self.rows)
