"""Who is in a study, and what counts as its outcome."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, StringConstraints, model_validator

from readmit_dag.settings.codes import CodeSet, ProcedureSet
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


class Combination(Settings):
    """A further way to have a cohort's condition. An episode must meet every key that is set."""

    principal: CodeSet = CodeSet()
    diagnoses: CodeSet = CodeSet()
    procedures: ProcedureSet = ProcedureSet()
    without_diagnoses: CodeSet = CodeSet()

    @model_validator(mode="after")
    def _needs_a_code(self) -> Self:
        if not (self.principal or self.diagnoses or self.procedures):
            raise ValueError("list codes under principal, diagnoses or procedures")
        return self


class Cohort(Settings):
    kind: Kind
    condition: str = "a listed condition"
    diagnoses: CodeSet = CodeSet()
    complaints: tuple[Pattern, ...] = ()
    principal_only: bool = False
    also: tuple[Combination, ...] = ()
    treatment: str = "a listed procedure"
    procedures: ProcedureSet = ProcedureSet()
    first_only: bool = False
    washout_days: NonNegativeInt = 0
    without_condition: str = "excluded"
    without_diagnoses: CodeSet = CodeSet()
    without_principal_only: bool = False
    without_treatment: str = "excluded procedure"
    without_procedures: ProcedureSet = ProcedureSet()
    without_procedures_days: NonNegativeInt = 0
    min_age: NonNegativeInt | None = None
    max_age: NonNegativeInt | None = None
    acuity: tuple[Annotated[int, Field(ge=1, le=5)], ...] = ()
    sites: tuple[str, ...] = ()
    payers: tuple[str, ...] = ()
    min_nights: NonNegativeInt = 0
    where: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    from_date: date | None = None
    to_date: date | None = None
    unplanned_only: bool = False
    leaving: Literal["left_alive", "went_home", "went_home_or_admitted"] = "left_alive"
    keep_against_advice: bool = False
    transfers: Transfers = "merge"
    predicted_at: Literal["end", "triage"] = "end"

    @model_validator(mode="after")
    def _has_codes_to_look_back_for(self) -> Self:
        if self.without_procedures_days and not self.without_procedures:
            raise ValueError("without_procedures_days needs codes under without_procedures")
        return self

    @property
    def has_condition(self) -> bool:
        return bool(self.complaints or self.diagnoses or self.also)

    @property
    def needs_codes(self) -> bool:
        """Whether codes can put an episode in."""
        return bool(self.diagnoses or self.also or self.procedures)

    @property
    def reads_procedures(self) -> bool:
        return any((self.procedures, self.without_procedures, *(each.procedures for each in self.also)))


# An outcome sets exactly one of these keys, which picks its class in `cohorts/outcomes.py`.
OUTCOME_RULES = ("hours", "days", "admitted")


class Outcome(Settings):
    """A return within `hours` or `days`, or the episode's own admission."""

    kinds: tuple[Kind, ...] = ()
    hours: PositiveInt | None = None
    days: PositiveInt | Annotated[tuple[PositiveInt, ...], Field(min_length=1)] | None = None
    death: bool = False
    planned: Literal["source", "codes"] = "source"
    first_return_only: bool = False
    admitted: bool = False

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if sum(bool(getattr(self, key)) for key in OUTCOME_RULES) != 1:
            raise ValueError(f"set exactly one of {', '.join(OUTCOME_RULES[:-1])} and {OUTCOME_RULES[-1]}")
        if (self.hours or self.days) and not (self.kinds or self.death):
            raise ValueError('set kinds, the kinds of encounter that count as a return, as in ["inpatient"]')
        if self.planned == "codes" and "inpatient" not in self.kinds:
            raise ValueError('planned = "codes" judges inpatient returns only, so add "inpatient" to kinds')
        if self.first_return_only and (self.admitted or self.death or self.windows):
            raise ValueError("first_return_only needs a return as the only event, within a single window")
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
