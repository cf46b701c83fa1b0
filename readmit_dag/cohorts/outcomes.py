"""The kinds of outcome. All that the pipeline needs to know of one is in its class."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from readmit_dag.cohorts.criteria import either
from readmit_dag.cohorts.planned import ALWAYS_PLANNED, notes_on_planned
from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.evaluation.disclosure import shown
from readmit_dag.settings.cohort import Cohort, Outcome
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary

_MOST_HIDDEN_SHARE = 0.05


@dataclass(frozen=True)
class OutcomeKind(ABC):
    cohort: Cohort
    settings: Outcome
    # What a cohort found in its extract. Without it, the wording is that of an extract with everything.
    facts: Summary = field(default_factory=dict)

    # The SQL file that labels `index_episodes`. It sees each key of `[outcome]` as `$outcome_<key>`.
    query: ClassVar[str]

    def given(self, facts: Summary) -> Self:
        return replace(self, facts=facts)

    def within(self, *days: int) -> Self:
        """With only these of its windows."""
        return replace(self, settings=self.settings.model_copy(update={"days": days}))

    @abstractmethod
    def in_words(self) -> str:
        """A sentence that says what a label of 1 means."""

    def event_noun(self, row_noun: str) -> str:
        return "events"

    def variables(self) -> dict[str, object]:
        return {f"outcome_{key}": value for key, value in self.settings}

    @property
    def window_hours(self) -> int | None:
        """The longest that the headline label stays open after leaving. Without one, there is no worklist."""
        return None

    @property
    def tables(self) -> tuple[str, ...]:
        """The staged tables that its labels read, beyond those of every cohort."""
        return ()

    def needs(self) -> dict[str, object]:
        """What an extract must have, as variables of sql/staging/support.sql."""
        return {"needs_admission": False, "outcome_kinds": ()}

    def review(self, database: Database, events: int) -> Summary:
        """Given `labelled`, refuse labels that can't be right, and gather the facts for `notes`."""
        return {}

    def notes(self, facts: Summary) -> Iterator[str]:
        """What a reader must know about the labels."""
        yield from ()


class Admission(OutcomeKind):
    query = "cohorts/admissions"

    def in_words(self) -> str:
        return "The visit ended in admission."

    def event_noun(self, row_noun: str) -> str:
        return "admissions"

    def needs(self) -> dict[str, object]:
        return super().needs() | {"needs_admission": True}

    def review(self, database: Database, events: int) -> Summary:
        hidden = database.value(sql("cohorts/admitted_without_visit"))
        if hidden > max(10, _MOST_HIDDEN_SHARE * events):
            raise ReadmitError(
                f"{hidden:,} stays have a triage level but no emergency visit before them, so the "
                "admission rate would be too low. Export each admitted visit as an emergency row, "
                "or leave this study out of studies in readmit.toml."
            )
        return {}

    def notes(self, facts: Summary) -> Iterator[str]:
        if not (facts["has_deaths"] or facts["has_hospital_deaths"]):
            yield "The extract has no record of deaths, so it is unknown who died in hospital."


class Return(OutcomeKind):
    """A later episode, or death where that counts, within hours or calendar days of leaving."""

    query = "cohorts/returns"

    def in_words(self) -> str:
        outcome = self.settings
        events = [self._return_in_words()] if outcome.kinds else []
        events += ["death"] if outcome.death else []
        window = f"{outcome.hours} hours" if outcome.hours else f"{either(self._days)} days"
        lacking = (
            "dates of death" if self.facts.get("has_undated_deaths") else "record of deaths after discharge"
        )
        caveat = f" The extract has no {lacking}." if self._misses_deaths else ""
        if outcome.first_return_only:
            caveat += " Only the first return counts, so a planned one hides any after it."
        return f"{', or '.join(events).capitalize()}, at most {window} after leaving.{caveat}"

    def _return_in_words(self) -> str:
        kinds, planned_by = self.settings.kinds, self.facts.get("planned_by")
        episode = f"{either(kind.replace('_', '-') for kind in kinds)} episode"
        if planned_by not in ("diagnoses", "nothing"):
            return f"an unplanned {episode}"
        nouns = ["readmission"] * ("inpatient" in kinds) + ["return"] * (kinds != ("inpatient",))
        scope = "planned or not" if planned_by == "nothing" else f"except a stay for {ALWAYS_PLANNED}"
        return f"any {either(nouns)} (any {episode}, {scope})"

    @property
    def _misses_deaths(self) -> bool:
        return self.settings.death and not self.facts.get("has_deaths", True)

    def event_noun(self, row_noun: str) -> str:
        outcome = self.settings
        returns = "readmissions" if outcome.kinds == ("inpatient",) and row_noun == "stays" else "returns"
        if not outcome.kinds:
            return "deaths"
        return f"{returns} or deaths" if outcome.death and not self._misses_deaths else returns

    @property
    def tables(self) -> tuple[str, ...]:
        # Whether the source marks its planned stays is known only once it has been read.
        return ("procedures",) if "inpatient" in self.settings.kinds else ()

    @property
    def _days(self) -> list[object]:
        return list(self.settings.windows or [self.settings.days])

    def variables(self) -> dict[str, object]:
        return super().variables() | {"outcome_days": self._days, "counts_death": self.settings.death}

    @property
    def window_hours(self) -> int:
        # A window of calendar days ends at a midnight, up to a day later.
        return self.settings.hours or 24 * (self.settings.headline_days + 1)

    def needs(self) -> dict[str, object]:
        return super().needs() | {"outcome_kinds": () if self.settings.death else self.settings.kinds}

    def review(self, database: Database, events: int) -> Summary:
        return database.row(sql("cohorts/return_notes"))

    def notes(self, facts: Summary) -> Iterator[str]:
        outcome = self.settings
        if facts["is_shifted"]:
            yield "Dates are shifted, so follow-up counts as complete."
        elif facts["follow_up_ends"]:
            yield f"Follow-up ends on {facts['follow_up_ends']}. A window that is open then has no label."
        if facts["awaits_codes"]:
            yield "Follow-up ends early, since later stays await the codes that say if they were planned."
        yield from notes_on_planned(outcome, facts["planned_by"])
        if outcome.hours and facts["has_dated_ends"]:
            days = outcome.hours // 24
            yield f"Where an end is only a date, the window is {days} calendar days."
        yield "Returns to hospitals outside the extract are not seen."
        if self.cohort.kind == "inpatient":
            yield "This is a prediction cohort, not CMS's payment measure, so their rates differ."
        if facts.get("has_undated_deaths"):
            effect = "a window that one could fall in has no label" if outcome.death else "counts miss some"
            yield f"Some deaths have no exact date, so {effect}."
        elif not facts["has_deaths"]:
            yield "The extract has no record of deaths after discharge, so it is unknown who died."
        if facts["has_deaths"] and isinstance(outcome.days, int) and not outcome.death:
            deaths = shown(facts["deaths_without_return"])
            yield f"Death without a return counts as no event. Such deaths in the window: {deaths}."


_BY_RULE: dict[str, type[OutcomeKind]] = {"hours": Return, "days": Return, "admitted": Admission}


def outcome_of(study: Study) -> OutcomeKind:
    """Of a study on an extract. A prepared table has its labels already."""
    assert study.cohort is not None
    assert study.outcome is not None
    return _BY_RULE[study.outcome.rule](study.cohort, study.outcome)


def outcome_in_words(study: Study) -> str:
    return f"Rows where {study.table.label}." if study.table else outcome_of(study).in_words()


def outcome_as_scored(study: Study, cohort: Summary) -> str:
    """The lists, the form and monitoring are of the headline window alone. `cohort` is its step's summary."""
    if study.table:
        return outcome_in_words(study)
    outcome = outcome_of(study).given(cohort["_notes"])
    return (outcome.within(study.headline_window) if study.headline_window else outcome).in_words()
