"""Which studies an extract can support, and what it lacks for the others."""

from collections.abc import Iterable

from readmit_dag.cohorts.criteria import EPISODES, criteria
from readmit_dag.cohorts.outcomes import OutcomeKind, outcome_of
from readmit_dag.cohorts.selection import find_conditions
from readmit_dag.database import Database, sql
from readmit_dag.settings.study import Study
from readmit_dag.staging.checked import CheckedExtract


def missing_for(extract: CheckedExtract, studies: Iterable[Study]) -> dict[str, str | None]:
    """By study, with None for nothing. It is quick: it looks at single encounters, and counts no events."""
    with extract.connect() as database:
        database.view("episode_members", "SELECT *, encounter_id AS episode_id FROM encounters")
        return {study.name: _missing(database, outcome_of(study)) for study in studies}


def _missing(database: Database, outcome: OutcomeKind) -> str | None:
    cohort = outcome.cohort
    find_conditions(database, cohort)
    database.set(**outcome.needs(), has_procedures=bool(cohort.procedures))
    met = database.row(sql("staging/support"))
    episodes, words = EPISODES[cohort.kind], criteria(cohort)
    if not met["has_kind"]:
        return f"{episodes} that have ended (encounters.kind)"
    columns = {
        "has_condition": "diagnoses.code" + (", encounters.chief_complaint" if cohort.complaints else ""),
        "has_procedure": "procedures.code",
        "has_payer": "encounters.payer",
        "is_of_age": "patients.birth_date",
        "has_acuity": "encounters.acuity",
        "is_at_site": "encounters.site",
    }
    needs = {
        name: f'{episodes} that meet "{words[name]}" ({column})'
        for name, column in columns.items()
        if name in words
    } | {
        "went_home": f"{episodes} that went home (encounters.disposition)",
        "was_admitted": f"{episodes} that ended in admission (encounters.disposition)",
        "can_return": f"{' or '.join(EPISODES[kind] for kind in outcome.settings.kinds)} to count as returns",
    }
    missing = "; ".join(need for name, need in needs.items() if not met[name])
    return missing or (None if met["meets_all"] else f"{episodes} that meet all of its criteria at once")
