"""Which studies an extract can support, and what it lacks for the others."""

from pathlib import Path

from readmit_dag.etl.checked import Checked
from readmit_dag.etl.criteria import EPISODES, criteria
from readmit_dag.etl.database import Database, sql
from readmit_dag.etl.parsing import STAGING_CODE
from readmit_dag.settings.cohort import Cohort, Outcome
from readmit_dag.store.step import Step, Summary


class Support(Step):
    """Looks at single encounters, so it is quick. Whether a cohort has enough events only a run can tell."""

    code, libraries = STAGING_CODE, ("duckdb",)

    def __init__(self, checked: Checked) -> None:
        super().__init__(checked.run, "support", [checked])
        self.checked = checked
        self.rules = {
            name: (study.cohort, study.outcome)
            for name, study in self.project.studies.items()
            if study.cohort and study.outcome
        }

    def inputs(self) -> object:
        return self.rules

    def build(self, folder: Path) -> Summary:
        with self.checked.connect() as database:
            return {name: _missing(database, *rules) for name, rules in self.rules.items()}

    def missing(self) -> dict[str, str | None]:
        """By study. None is nothing."""
        self.materialize()
        return self.summary


def _missing(database: Database, cohort: Cohort, outcome: Outcome) -> str | None:
    database.set(
        **cohort.model_dump(
            include={
                "kind",
                "complaints",
                "principal_only",
                "min_age",
                "max_age",
                "acuity",
                "sites",
                "leaving",
            }
        ),
        code_ranges=cohort.diagnoses.ranges(),
        needs_admission=outcome.admitted,
        outcome_kinds=() if outcome.death else outcome.kinds,
    )
    met = database.row(sql("staging/support"))
    episodes, words = EPISODES[cohort.kind], criteria(cohort)
    if not met["has_kind"]:
        return f"{episodes} that have ended (encounters.kind)"
    columns = {
        "has_condition": "diagnoses.code" + (", encounters.chief_complaint" if cohort.complaints else ""),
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
        "can_return": f"{' or '.join(EPISODES[kind] for kind in outcome.kinds)} to count as returns",
    }
    missing = "; ".join(need for name, need in needs.items() if not met[name])
    return missing or (None if met["meets_all"] else f"{episodes} that meet all of its criteria at once")
