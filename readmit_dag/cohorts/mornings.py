"""The mornings of stays: who was in hospital on each, as far as was known then."""

from datetime import date
from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.points import POINTS_FILE
from readmit_dag.cohorts.selection import describe_labels, find_conditions, label_episodes
from readmit_dag.cohorts.table import write_cohort
from readmit_dag.database import Database, sql
from readmit_dag.settings.cohort import Cohort
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary

# A record that is open for longer was never closed.
LONGEST_STAY_DAYS = 60
# One morning mostly repeats the one before, so only every third is learned from.
_EVERY = 3
# The keys of a cohort that say which ends of a stay have a label.
_OF_LEAVING = ("kind", "leaving", "keep_against_advice", "transfers")


def find_stay_records(database: Database) -> None:
    """Create `stay_records`, in a database of the checked tables."""
    database.set(longest_days=LONGEST_STAY_DAYS)
    database.table("stay_records", sql("mornings/records"))


def find_mornings(database: Database, day: date | None = None, admitted_by: str | None = None) -> None:
    """Create `stay_records` and `mornings`, in a database of episodes. Without `day`, those of every day."""
    find_stay_records(database)
    database.set(day=day, admitted_by=admitted_by)
    database.table("mornings", sql("mornings/mornings"))


def find_points(database: Database, study: Study) -> None:
    """Create `points`, for those of the mornings in `asked` that are the study's."""
    find_conditions(database, outcome_of(study).cohort)
    database.view("timed_diagnoses", "FROM diagnoses")
    database.table("known_conditions", sql("coding/known_conditions"))
    database.table("points", sql("points/mornings"))


def write_mornings_cohort(episodes: Episodes, study: Study, folder: Path) -> Summary:
    """A morning has the label of its stay, if the patient left as the study requires."""
    outcome = outcome_of(study)
    leaving = Cohort(**{key: getattr(outcome.cohort, key) for key in _OF_LEAVING})
    with episodes.connect() as database:
        find_conditions(database, leaving)
        label_episodes(database, study.model_copy(update={"cohort": leaving}))
        database.table("discharges", "FROM labelled")
        described = describe_labels(
            database, study, database.value("SELECT count_if(label = 1) FROM discharges")
        )
        find_mornings(database)
        database.set(seed=study.seed, every=_EVERY)
        database.table("asked", sql("mornings/sampled"))
        find_points(database, study)
        database.write("FROM points ORDER BY encounter_id", folder / POINTS_FILE)
        database.view("labelled", sql("mornings/labelled"))
        summary = write_cohort(database, study, folder)
        # Whether there are enough events is a matter of stays, however many mornings each has.
        database.table(
            "stays", "SELECT DISTINCT ON (episode_id) cohort.* FROM cohort JOIN asked USING (encounter_id)"
        )
        database.view("cohort", "FROM stays")
        of_stays = database.row(sql("cohorts/counts", window=None))
    events = {name: count for name, count in of_stays.items() if name.endswith("events")}
    return summary | events | described
