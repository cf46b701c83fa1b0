"""Which studies an extract can support, and what it lacks for the others."""

from collections.abc import Sequence

from readmit_dag.cohorts.criteria import EPISODES, criteria
from readmit_dag.cohorts.outcomes import OutcomeKind, outcome_of
from readmit_dag.cohorts.selection import find_conditions
from readmit_dag.database import Database, sql
from readmit_dag.settings.study import Study
from readmit_dag.staging.checked import CheckedExtract

_SAMPLED_PATIENTS = 2000


def missing_for(extract: CheckedExtract, studies: Sequence[Study]) -> dict[str, str | None]:
    """By study, with None for nothing. It is quick: it looks at single encounters, and counts no events."""
    missing = _missing_among(extract, studies, _SAMPLED_PATIENTS)
    # What some patients have, the extract has too. Only what they lack must be sought among all.
    in_doubt = [study for study in studies if missing[study.name]]
    is_whole = extract.staged["patients"].summary["rows"] <= _SAMPLED_PATIENTS
    return missing if is_whole or not in_doubt else missing | _missing_among(extract, in_doubt)


def _missing_among(
    extract: CheckedExtract, studies: Sequence[Study], patients: int | None = None
) -> dict[str, str | None]:
    with extract.connect() as database:
        if patients:
            database.table("sampled", f"SELECT patient_id FROM patients LIMIT {patients}")
            for name in ("encounters", "diagnoses"):
                database.table(f"sampled_{name}", f"FROM {name} SEMI JOIN sampled USING (patient_id)")
                database.view(name, f"FROM sampled_{name}")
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
