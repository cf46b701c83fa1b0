"""A model's inputs as a person meets them: in words, with what is typical and what is possible."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import polars as pl

from readmit_dag.cohorts.criteria import either
from readmit_dag.database import measure_rows
from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.features.facts import FACT_PREFIX
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.scoring.origins import closed_set
from readmit_dag.settings.cohort import Cohort
from readmit_dag.settings.families import families
from readmit_dag.settings.study import Study
from readmit_dag.sources.reading import plain_name

DAY = "checkpoint_days"


@dataclass(frozen=True)
class Factor:
    name: str
    title: str
    kind: Literal["number", "flag", "category", "list"]
    # None where most training rows lack it.
    typical: Any
    # The values that at least 11 patients had, the commonest first, with their words.
    levels: dict[str, str]
    low: float | None = None
    high: float | None = None
    is_whole: bool = False
    # All the values that the study can contain, where those are few. None is any.
    allowed: list[Any] | None = None

    @property
    def is_about_the_case(self) -> bool:
        """The length of history and the month change with the date alone, which is no drift."""
        return self.name not in ("history_days", "arrival_month")

    @property
    def dtype(self) -> pl.DataType:
        return {"category": pl.String(), "list": pl.List(pl.String)}.get(self.kind, pl.Float64())

    def in_words(self, value: Any) -> str:
        if self.kind == "flag":
            return self.title if value else f"{self.title}: no"
        words = f"{round(value, 2):g}" if self.kind == "number" else self.levels.get(value, value)
        return f"{self.title}: {words}"

    @property
    def expected(self) -> str:
        """What to tell someone whose value is refused."""
        if self.allowed:
            words = [("yes" if each else "no") if self.kind == "flag" else each for each in self.allowed]
            return f"expected {either(words)}"
        if self.kind == "flag":
            return "expected yes or no"
        number = "expected a whole number" if self.is_whole else "expected a number"
        if self.low is None:
            return number
        return f"{number} from {self.low:g}" + (" up" if self.high is None else f" to {self.high:g}")


def _limits(study: Study, column: pl.Series) -> tuple[float | None, float | None]:
    """An extract's numbers are measures, with known limits, or else counts and durations."""
    if study.table or column.name in study.features.encounter_columns or column.name.startswith(FACT_PREFIX):
        return None, None
    measures = {
        row["measure"]: (float(row["min"]), float(row["max"]))
        for row in measure_rows(study.features.measures)
    }
    declared = {name: limits for each in families().values() for name, limits in each.limits.items()}
    if column.name == "age" and (cohort := study.cohort):
        youngest, oldest = declared["age"]
        return cohort.min_age or youngest, oldest if cohort.max_age is None else cohort.max_age
    return declared.get(column.name) or measures.get(column.name.rpartition("_")[0], (0, None))


def _dispositions(cohort: Cohort) -> list[str]:
    """Those that pass `left_as_required` in sql/cohorts/eligibility.sql."""
    if cohort.leaving != "left_alive":
        return ["home", "home_health", "facility", *["admitted"] * (cohort.leaving != "went_home")]
    ruled_out = [
        "died",
        "against_advice",
        "still_a_patient",
        *["transferred"] * (cohort.transfers == "merge"),
    ]
    return [value for value in closed_set("disposition") if value not in ruled_out]


def _allowed(study: Study, name: str) -> list[Any] | None:
    cohort = study.cohort
    if study.table or cohort is None:
        return None
    by_criteria: dict[str, list[Any]] = {
        "disposition": _dispositions(cohort),
        "site": [plain_name(site) for site in cohort.sites],
        "acuity": sorted(cohort.acuity),
        "is_planned": [0] if cohort.unplanned_only else [],
    }
    return by_criteria.get(name) or closed_set(name) or None


def _levels(rows: pl.DataFrame, name: str) -> list[str | None]:
    values = rows.select("patient_id", name)
    values = values.explode(name).drop_nulls() if rows[name].dtype == pl.List else values
    counted = values.group_by(name).agg(pl.col("patient_id").n_unique())
    common = counted.filter(pl.col("patient_id") >= SMALLEST_COUNT)
    return common.sort("patient_id", name, descending=[True, False])[name].to_list()


def describe(study: Study, rows: pl.DataFrame, name: str, learned_from: pl.DataFrame) -> Factor:
    """From the cohort's training rows. The model knows the levels of all rows that it `learned_from`."""
    column, words, allowed = rows[name], Vocabulary(study), _allowed(study, name)
    if column.dtype == pl.Boolean or column.dtype.is_numeric():
        is_usual = column.null_count() <= len(column) / 2
        typical = column.cast(pl.Float64).quantile(0.5, "lower") if is_usual else None
        if column.dtype == pl.Boolean:
            return Factor(name, words.feature(name), "flag", typical, {}, allowed=allowed)
        rounded = typical and float(f"{typical:.3g}")
        (low, high), is_whole = _limits(study, column), column.dtype.is_integer()
        return Factor(name, words.feature(name), "number", rounded, {}, low, high, is_whole, allowed)
    levels = _levels(rows, name)
    known = [*levels, *_levels(learned_from, name)]
    worded = {level: words.value(name, level) for level in dict.fromkeys(known) if level is not None}
    if column.dtype == pl.List:
        return Factor(name, words.feature(name), "list", [], worded)
    return Factor(name, words.feature(name), "category", next(iter(levels), None), worded, allowed=allowed)


def describe_inputs(
    study: Study, rows: pl.DataFrame, names: list[str], wider: pl.DataFrame | None = None
) -> dict[str, Any]:
    """The part of a scorer's description that reading a user's rows needs."""
    learned_from = rows if wider is None else pl.concat([rows, wider])
    return {
        "is_prepared": study.table is not None,
        "missing": study.table.missing if study.table else (),
        "factors": [asdict(describe(study, rows, name, learned_from)) for name in names],
    }
