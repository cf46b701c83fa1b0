"""A cohort's wider population: the other episodes of its kind, labelled by the same outcome."""

from pathlib import Path

from readmit_dag.cohorts.criteria import criteria
from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.points import POINTS_FILE, points_at_checkpoints
from readmit_dag.cohorts.selection import find_conditions, label_episodes
from readmit_dag.cohorts.table import write_split
from readmit_dag.settings.cohort import Cohort
from readmit_dag.settings.study import Study

# In the folder of a prepared table's cohort, which has the features beside it.
WIDER_FOLDER = "wider"
# The keys of a cohort that say what a row is and which rows have a label.
_OF_THE_QUESTION = ("kind", "predicted_at", "transfers", "leaving", "keep_against_advice", "unplanned_only")
# These may say which data is sound, or may be used at all.
_BOUNDS = ("sites", "from_date", "to_date", "where")


def wider_criteria(cohort: Cohort) -> Cohort:
    return Cohort(**{key: getattr(cohort, key) for key in (*_OF_THE_QUESTION, *_BOUNDS)})


def learns_from_wider(study: Study) -> bool:
    """Whether a candidate asks for wider rows, and the study's settings leave room for any."""
    if not (study.wider and any(candidate.wider for candidate in study.candidates.values())):
        return False
    if study.table:
        return bool(study.table.wider)
    cohort = outcome_of(study).cohort
    return criteria(wider_criteria(cohort)) != criteria(cohort)


def write_wider_cohort(episodes: Episodes, study: Study, folder: Path) -> None:
    """With its prediction points. The study's own cohort is part of it."""
    rules = wider_criteria(outcome_of(study).cohort)
    with episodes.connect() as database:
        find_conditions(database, rules)
        label_episodes(database, study.model_copy(update={"cohort": rules}))
        write_split(database, study, folder)
        database.write(points_at_checkpoints(database, study.checkpoints), folder / POINTS_FILE)
