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


def criteria(cohort: Cohort) -> dict[str, str]:
    """The criteria in force, in order. Each is a column of sql/cohorts/eligibility.sql."""
    position = " as principal diagnosis" if cohort.principal_only else ""
    dates = [f"{word} {day}" for word, day in (("from", cohort.from_date), ("up to", cohort.to_date)) if day]
    worded = {
        "has_condition": cohort.has_condition and f"With {cohort.condition}{position}",
        "is_first": cohort.first_only and "The patient's first such episode",
        "is_closed": "Has ended",
        "is_in_dates": dates and f"Started {' '.join(dates)}",
        "is_at_site": cohort.sites and f"At {either(cohort.sites)}",
        "is_of_age": _ages(cohort),
        "is_unplanned": cohort.unplanned_only and "Unplanned",
        "has_acuity": cohort.acuity and f"Triage level {either(cohort.acuity)}",
        "lacks_excluded_diagnosis": cohort.without_diagnoses.ranges()
        and f"No {cohort.without_condition} diagnosis",
        "left_as_required": _leaving(cohort),
        "began_no_stay": (cohort.kind, cohort.leaving) == ("emergency", "went_home")
        and "No stay began during the visit",
    }
    return {name: str(words) for name, words in worded.items() if words}
