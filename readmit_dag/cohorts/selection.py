"""A cohort from an extract: who is in it, their labels, and why the others are out."""

from pathlib import Path

from readmit_dag.cohorts.criteria import EPISODES, criteria
from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.planned import find_planned
from readmit_dag.cohorts.points import INDEX_EPISODES_FILE, POINTS_FILE, points_at_checkpoints
from readmit_dag.cohorts.table import write_cohort
from readmit_dag.database import Database, sql
from readmit_dag.settings.cohort import Cohort
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

# The staged tables that every cohort reads.
COHORT_TABLES = ("patients", "encounters", "diagnoses")


def find_conditions(database: Database, rules: Cohort) -> None:
    """Create `matching_codes` and `episode_conditions`, in a database of episodes."""
    wanted, excluded = rules.diagnoses, rules.without_diagnoses
    code_ranges = [
        bounds | {"is_wanted": codes is wanted, "sevenths": "".join(codes.seventh_characters).upper()}
        for codes in (wanted, excluded)
        for bounds in codes.ranges()
    ]
    database.set(**rules.model_dump(exclude={"diagnoses", "without_diagnoses"}), code_ranges=code_ranges)
    database.table("matching_codes", sql("cohorts/matching_codes"))
    database.table("episode_conditions", sql("cohorts/conditions"))


def label_episodes(database: Database, study: Study) -> None:
    """After `find_conditions`, create `follow_up`, `eligibility`, `index_episodes` and `labelled`."""
    outcome = outcome_of(study)
    in_force = criteria(outcome.cohort)
    database.set(**outcome.variables(), criteria=[f"All {EPISODES[outcome.cohort.kind]}", *in_force.values()])
    database.set(planned_by=find_planned(database, outcome.settings))
    database.table("follow_up", sql("cohorts/follow_up"))
    database.table("eligibility", sql("cohorts/eligibility", criteria=in_force))
    database.table("index_episodes", sql("cohorts/index_episodes"))
    database.view("labelled", sql(outcome.query))


def write_extract_cohort(episodes: Episodes, study: Study, folder: Path) -> Summary:
    outcome = outcome_of(study)
    with episodes.connect() as database:
        find_conditions(database, outcome.cohort)
        label_episodes(database, study)
        database.write("FROM index_episodes", folder / INDEX_EPISODES_FILE)
        summary = write_cohort(database, study, folder)
        database.write(sql("cohorts/decisions"), folder / RESULTS_FOLDER / "decisions.parquet")
        database.write(points_at_checkpoints(database, study.checkpoints), folder / POINTS_FILE)
        facts = database.row(sql("cohorts/notes")) | outcome.review(database, summary["events"])
    return summary | {"outcome": outcome.given(facts).in_words(), "_notes": facts}
