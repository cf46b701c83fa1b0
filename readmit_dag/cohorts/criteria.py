"""A cohort's criteria in words."""

from collections.abc import Iterable

from readmit_dag.settings.cohort import Cohort

EPISODES = {
    "emergency": "emergency visits",
    "inpatient": "inpatient stays",
    "observation": "observation stays",
    "post_acute": "post-acute stays",
    "outpatient": "outpatient visits",
}

# The SQL itself may name patients, so no page shows it. `wording.where` replaces these words.
OWN_CONDITION = "Meets the study's SQL condition"


def either(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} or {last}" if others else last


def _ages(cohort: Cohort) -> str | None:
    if cohort.max_age is None:
        return None if cohort.min_age is None else f"Age {cohort.min_age} or over"
    return (
        f"Age {cohort.min_age} to {cohort.max_age}" if cohort.min_age else f"Age under {cohort.max_age + 1}"
    )


def _leaving(cohort: Cohort) -> str:
    if cohort.leaving != "left_alive":
        others = ["was admitted"] * (cohort.leaving != "went_home")
        others += ["left against advice"] * cohort.keep_against_advice
        return ", or ".join(["Went home or to a care facility", *others])
    barred = ["not against advice"] * (not cohort.keep_against_advice)
    barred += ["not by transfer"] * (cohort.transfers == "merge")
    return f"Left alive, {' and '.join(barred)}" if barred else "Left alive"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def criteria(cohort: Cohort) -> dict[str, str]:
    """The criteria in force, in order. Each but the wash-out is a column of sql/cohorts/eligibility.sql."""
    position = " as principal diagnosis" if cohort.principal_only and not cohort.also else ""
    excluded = "principal diagnosis" if cohort.without_principal_only else "diagnosis"
    days = cohort.without_procedures_days
    before = f", then or in the {_count(days, 'day')} before" if days else ""
    dates = [f"{word} {day}" for word, day in (("from", cohort.from_date), ("up to", cohort.to_date)) if day]
    worded = {
        "has_condition": cohort.has_condition and f"With {cohort.condition}{position}",
        "has_procedure": cohort.procedures and f"With {cohort.treatment}",
        "is_first": cohort.first_only and "The patient's first such episode",
        "is_closed": "Has ended",
        "is_in_dates": dates and f"Started {' '.join(dates)}",
        "is_at_site": cohort.sites and f"At {either(cohort.sites)}",
        "has_payer": cohort.payers and f"Payer {either(cohort.payers)}",
        "is_of_age": _ages(cohort),
        "is_unplanned": cohort.unplanned_only and "Unplanned",
        "has_acuity": cohort.acuity and f"Triage level {either(cohort.acuity)}",
        "lacks_excluded_diagnosis": cohort.without_diagnoses and f"No {cohort.without_condition} {excluded}",
        "lacks_excluded_procedure": cohort.without_procedures and f"No {cohort.without_treatment}{before}",
        "meets_where": cohort.where and OWN_CONDITION,
        "is_long_enough": cohort.min_nights and f"Stayed at least {_count(cohort.min_nights, 'night')}",
        "left_as_required": _leaving(cohort),
        "began_no_stay": (cohort.kind, cohort.leaving) == ("emergency", "went_home")
        and "No stay began during the visit",
        "is_past_washout": cohort.washout_days
        and f"Not within {_count(cohort.washout_days, 'day')} after an earlier one in the study",
    }
    return {name: str(words) for name, words in worded.items() if words}
