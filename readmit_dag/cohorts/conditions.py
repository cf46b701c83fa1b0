"""What each episode was for: its principal diagnosis's CCS category, and which of CMS's conditions it is."""

from functools import cache

from readmit_dag.cohorts.code_lists import CodeList, lists_of_condition, match_codes
from readmit_dag.database import Database, sql
from readmit_dag.settings.study_files import load_study

# Each condition as pages name it, with the built-in study whose codes define it.
CONDITIONS = {
    "Heart attack": "cms_ami",
    "Heart failure": "cms_heart_failure",
    "Pneumonia": "cms_pneumonia",
    "COPD": "cms_copd",
}


@cache
def _lists() -> list[CodeList]:
    cohorts = {condition: load_study(study, {}).cohort for condition, study in CONDITIONS.items()}
    return [each for name, cohort in cohorts.items() if cohort for each in lists_of_condition(cohort, name)]


def find_principal_conditions(database: Database) -> None:
    """Create `principal_conditions` (encounter_id, category, category_name, condition), given episodes.

    Only diagnoses decide, not age or the studies' exclusions. They are final codes, and so never a feature.
    """
    database.set(conditions=list(CONDITIONS))
    match_codes(database, "condition_codes", _lists())
    database.table("principal_conditions", sql("cohorts/principal_conditions"))
