"""Who is in a study, and what counts as its outcome."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from readmit_dag.settings.codes import CodeSet
from readmit_dag.settings.toml_files import Settings

Kind = Literal["emergency", "inpatient", "observation", "post_acute", "outpatient"]
Transfers = Literal["merge", "readmission"]


def _valid_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f'"{pattern}" is not a regular expression: {error}') from None
    return pattern


Pattern = Annotated[str, AfterValidator(_valid_pattern)]


class Cohort(Settings):
    kind: Kind
    condition: str = "a listed condition"
    diagnoses: CodeSet = CodeSet()
    complaints: tuple[Pattern, ...] = ()
    principal_only: bool = False
    first_only: bool = False
    without_condition: str = "excluded"
    without_diagnoses: CodeSet = CodeSet()
    min_age: NonNegativeInt | None = None
    max_age: NonNegativeInt | None = None
    acuity: tuple[Annotated[int, Field(ge=1, le=5)], ...] = ()
    sites: tuple[str, ...] = ()
    from_date: date | None = None
    to_date: date | None = None
    unplanned_only: bool = False
    leaving: Literal["left_alive", "went_home", "went_home_or_admitted"] = "left_alive"
    keep_against_advice: bool = False
    transfers: Transfers = "merge"
    predicted_at: Literal["end", "triage"] = "end"

    @property
    def has_condition(self) -> bool:
        return bool(self.complaints or self.diagnoses.ranges())


# An outcome sets exactly one of these keys, which picks its class in `cohorts/outcomes.py`.
OUTCOME_RULES = ("hours", "days", "admitted")


class Outcome(Settings):
    """A return within `hours` or `days`, or the episode's own admission."""

    kinds: tuple[Kind, ...] = ()
    hours: PositiveInt | None = None
    days: PositiveInt | Annotated[tuple[PositiveInt, ...], Field(min_length=1)] | None = None
    death: bool = False
    planned: Literal["source", "codes"] = "source"
    admitted: bool = False

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if sum(bool(getattr(self, key)) for key in OUTCOME_RULES) != 1:
            raise ValueError(f"set exactly one of {', '.join(OUTCOME_RULES[:-1])} and {OUTCOME_RULES[-1]}")
        if (self.hours or self.days) and not (self.kinds or self.death):
            raise ValueError('set kinds, the kinds of encounter that count as a return, as in ["inpatient"]')
        if self.planned == "codes" and "inpatient" not in self.kinds:
            raise ValueError('planned = "codes" judges inpatient returns only, so add "inpatient" to kinds')
        return self

    @property
    def rule(self) -> str:
        return next(key for key in OUTCOME_RULES if getattr(self, key))

    @property
    def windows(self) -> tuple[int, ...]:
        """The windows of a study that has a row for each; empty for any other."""
        return tuple(sorted(set(self.days))) if isinstance(self.days, tuple) else ()

    @property
    def headline_days(self) -> int:
        """Of several windows, the nearest to 30 days. It is 0 for an outcome that counts no days."""
        if isinstance(self.days, int):
            return self.days
        return min(self.windows, key=lambda days: abs(days - 30), default=0)
