"""A cohort from an extract: who is in it, their labels, and why the others are out."""

from pathlib import Path

from readmit_dag.cohorts.code_lists import find_codes
from readmit_dag.cohorts.criteria import EPISODES, criteria
from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.planned import find_planned
from readmit_dag.cohorts.points import INDEX_EPISODES_FILE, POINTS_FILE, points_at_checkpoints
from readmit_dag.cohorts.table import write_cohort
from readmit_dag.database import Database, sql
from readmit_dag.settings.cohort import Cohort
from readmit_dag.settings.study import Study
from readmit_dag.sources.queries import tables_read_by, users_sql
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

# The staged tables that every cohort reads.
COHORT_TABLES = ("patients", "encounters", "diagnoses")
_LISTS = {"diagnoses", "also", "procedures", "without_diagnoses", "without_procedures"}


def _place_of_where(study: Study) -> str:
    return f"{study.name}.toml: cohort.where"


def tables_of_criteria(study: Study) -> list[str]:
    """The tables that a study's criteria read, beyond those of every cohort."""
    rules = outcome_of(study).cohort
    named = tables_read_by(f"SELECT (\n{rules.where}\n)", _place_of_where(study)) if rules.where else []
    return named + ["procedures"] * rules.reads_procedures


def find_conditions(database: Database, rules: Cohort) -> None:
    """Create `matching_codes`, `episode_codes` and `episode_conditions`, in a database of episodes."""
    database.set(**rules.model_dump(exclude={"where", *_LISTS}), has_condition=rules.has_condition)
    find_codes(database, rules)
    database.table("episode_conditions", sql("cohorts/conditions", found="episode_codes"))


def _judge_episodes(database: Database, study: Study) -> None:
    """Create `eligibility`, and where the study has those keys, `meeting_where` and `washed_out`."""
    rules = outcome_of(study).cohort
    in_force = criteria(rules)
    database.set(criteria=[f"All {EPISODES[rules.kind]}", *in_force.values()])
    if rules.where:
        with users_sql(_place_of_where(study)):
            database.table("meeting_where", sql("cohorts/meets_where", condition=rules.where))
    database.table("eligibility", sql("cohorts/eligibility", criteria=in_force))
    if rules.washout_days:
        database.table("washed_out", sql("cohorts/washed_out"))
        database.execute(sql("cohorts/fail_washed_out"))


def label_episodes(database: Database, study: Study) -> None:
    """After `find_conditions`, create `follow_up`, `eligibility`, `index_episodes` and `labelled`."""
    outcome = outcome_of(study)
    database.set(**outcome.variables())
    database.set(planned_by=find_planned(database, outcome.settings))
    database.table("follow_up", sql("cohorts/follow_up"))
    _judge_episodes(database, study)
    database.table("index_episodes", sql("cohorts/index_episodes"))
    database.view("labelled", sql(outcome.query))


def describe_labels(database: Database, study: Study, events: int) -> Summary:
    """After `label_episodes`: what a label means in this extract, and the facts for a report's notes."""
    outcome = outcome_of(study)
    facts = database.row(sql("cohorts/notes", reads_procedures=outcome.cohort.reads_procedures))
    facts |= outcome.review(database, events)
    return {"outcome": outcome.given(facts).in_words(), "_notes": facts}


def write_extract_cohort(episodes: Episodes, study: Study, folder: Path) -> Summary:
    outcome = outcome_of(study)
    with episodes.connect() as database:
        find_conditions(database, outcome.cohort)
        label_episodes(database, study)
        database.write("FROM index_episodes", folder / INDEX_EPISODES_FILE)
        summary = write_cohort(database, study, folder)
        decisions = sql("cohorts/decisions", first_return_only=outcome.settings.first_return_only)
        database.write(decisions, folder / RESULTS_FOLDER / "decisions.parquet")
        database.write(points_at_checkpoints(database, study.checkpoints), folder / POINTS_FILE)
        return summary | describe_labels(database, study, summary["events"])
