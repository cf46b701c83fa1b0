"""Turns values as an extract or a person spells them into those of the feature tables."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from readmit_dag.cohorts.criteria import either
from readmit_dag.database import Database, sql
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.origins import CODE_SYSTEM, closed_set, origin_of
from readmit_dag.settings.project import Project
from readmit_dag.sources.meanings import meanings_of, stated_meanings

# By a column's type: the texts that mean what they say, whatever the project's own codes are.
_STANDARD = {
    "flag": {"true", "false", "yes", "no"},
    "acuity": {text for level in "12345" for text in (level, f"{level}.0")},
}


def _map(pairs: Mapping[str, str]) -> dict[str, list[str]] | None:
    return {"key": [*pairs], "value": [*pairs.values()]} if pairs else None


def _split(text: str, separator: str) -> list[str]:
    return [item for part in text.split(separator) if (item := part.strip(" []\"'"))]


def _procedures(levels: Collection[str]) -> dict[str, str]:
    """The levels by their code alone, where only one system has it."""
    codes = {level: level.rpartition(":")[2] for level in levels}
    counts = Counter(codes.values())
    return {code: level for level, code in codes.items() if counts[code] == 1}


def _only_icd(levels: Collection[str]) -> str | None:
    systems = {level.partition(":")[0] for level in levels} & {"icd9", "icd10"}
    return systems.pop() if len(systems) == 1 else None


class ValueReader:
    """Each `read_` method gives a column of values, and one that says which cells were refused."""

    def __init__(self, project: Project, is_prepared: bool, feature_files: Sequence[Path]) -> None:
        self._project, self._is_prepared, self._feature_files = project, is_prepared, feature_files

    def in_features(self, factor: Factor, values: set[Any]) -> set[Any]:
        """Those of the values that the published features have, and that therefore stand as they are."""
        found: set[Any] = set()
        for file in self._feature_files if values else ():
            rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
            if file.exists() and factor.name in rows.collect_schema():
                column = pl.col(factor.name).cast(factor.dtype)
                had = rows.select((column.explode() if factor.kind == "list" else column).unique()).collect()
                found.update(value for value in had.to_series() if value in values)
        return found

    def expected(self, factor: Factor) -> str:
        if factor.allowed or factor.kind in ("number", "flag"):
            return factor.expected
        if values := closed_set(factor.name):
            return f"expected {either(values)}"
        return "expected a code such as R50.9, or with its system if that is unclear, as in icd9:V45.81"

    def without_own_codes(self, database: Database, factor: Factor, cells: pl.Series) -> pl.Series:
        """A number's or flag's cells, with the project's codes replaced by what they mean."""
        origin = origin_of(factor.name)
        if self._is_prepared or origin.column.type not in _STANDARD:
            return cells
        texts = {
            text for text in cells.drop_nulls().unique() if text.lower() not in _STANDARD[origin.column.type]
        }
        meanings = self._by_rule(database, factor, texts)
        return cells.replace({text: meanings.get(text, "NaN") for text in texts}) if texts else cells

    def read_category(
        self, database: Database, factor: Factor, cells: pl.Series
    ) -> tuple[pl.Series, np.ndarray]:
        texts = cells.to_list()
        meanings = self._meanings(database, factor, set(texts) - {None})
        values = pl.Series(factor.name, [meanings.get(text) for text in texts], pl.String)
        return values, np.array([text is not None and text not in meanings for text in texts], bool)

    def read_list(self, database: Database, factor: Factor, cells: pl.Series) -> tuple[pl.Series, np.ndarray]:
        """Semicolons part items. So do commas, except in a name that the model knows."""
        is_text = cells.dtype == pl.String
        rows = [
            [text for text in ([cell] if is_text else cell or []) if text is not None]
            for cell in cells.to_list()
        ]
        whole = set() if is_text else self._as_they_are(factor, {text for row in rows for text in row})
        rows = [
            [item for text in row for item in ([text] if text in whole else _split(text, ";"))]
            for row in rows
        ]
        items = {item for row in rows for item in row}
        meanings = self._meanings(database, factor, items)
        with_commas = {item for item in items if "," in item and meanings.get(item) not in factor.levels}
        parts = {item: _split(item, ",") for item in with_commas - self._as_they_are(factor, with_commas)}
        meanings |= self._meanings(database, factor, {part for each in parts.values() for part in each})
        rows = [[part for item in row for part in parts.get(item, [item])] for row in rows]
        values = [
            [*dict.fromkeys(meanings[item] for item in row if meanings.get(item) is not None)] for row in rows
        ]
        refused = [any(item not in meanings for item in row) for row in rows]
        return pl.Series(factor.name, values, factor.dtype), np.array(refused, bool)

    def _as_they_are(self, factor: Factor, texts: set[str]) -> set[str]:
        return (texts & factor.levels.keys()) | self.in_features(factor, texts - factor.levels.keys())

    def _meanings(self, database: Database, factor: Factor, texts: set[str]) -> dict[str, str | None]:
        """Each text that is accepted, with its value. None is "not recorded"."""
        # The rules can't be applied twice: a complaint "cp/sob" is `cp_sob`, which they would spell out.
        offered = {words: level for level, words in factor.levels.items() if words and words in texts}
        known = offered | {text: text for text in self._as_they_are(factor, texts)}
        read = self._by_rule(database, factor, texts - known.keys())
        outside = {
            value for value in read.values() if factor.allowed and value not in [None, *factor.allowed]
        }
        outside -= self.in_features(factor, outside)
        return {
            text: value for text, value in (read | known).items() if value not in outside or text in known
        }

    def _by_rule(self, database: Database, factor: Factor, texts: set[str]) -> dict[str, str | None]:
        if not texts:
            return {}
        origin = origin_of(factor.name)
        stated = [] if self._is_prepared else origin.stated_values(self._project)
        levels = {words.lower(): level for level, words in factor.levels.items()}
        levels |= {level.lower(): level for level in factor.levels}
        database.set(
            texts=[*texts],
            levels=_map(levels),
            stated=_map(stated_meanings(*stated)),
            meanings=_map(meanings_of(origin.column, *stated)),
        )
        rule = "prepared" if self._is_prepared else origin.rule
        if rule == "diagnosis":
            systems = meanings_of(CODE_SYSTEM.column, *CODE_SYSTEM.stated_values(self._project))
            database.set(systems=_map(systems), only_system=_only_icd(factor.levels))
        if rule == "procedure":
            database.set(procedures=_map(_procedures(factor.levels)))
        rows = database.rows(sql("scoring/values", rule=rule))
        return {row["given"]: row["value"] for row in rows if row["is_blank"] or row["value"] is not None}
