"""Whom to call. From an extract, it needs only the episodes and a scorer, and reads only recent patients."""

from datetime import datetime
from pathlib import Path

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.selection import find_conditions, label_episodes
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.features.families import build_family
from readmit_dag.features.table import FeatureTable, write_features
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.study import Study
from readmit_dag.sources.reading import plain_name
from readmit_dag.storage.releases import DEPARTMENTS_FILE, LISTED_FEATURES_FILE, WORKLIST_FILE
from readmit_dag.storage.summaries import Summary


def write_extract_worklist(episodes: Episodes, study: Study, scorer: Scorer, folder: Path) -> Summary:
    """The patients whose window is open as the extract ends. Without a list, the summary says why."""
    outcome, scored_at = outcome_of(study), episodes.extract.ends_at
    if "department" in study.features.families:
        _write_departments(episodes, study, folder)
    if outcome.cohort.predicted_at == "triage":
        return {"why_none": "Triage is scored through the form."}
    if outcome.window_hours is None:
        return {"why_none": "The outcome has no window after leaving."}
    if scored_at is None:
        return {"why_none": "Dates are shifted, so no window is known to be open."}
    with episodes.connect() as database:
        database.set(
            scored_at=scored_at, longest_hours=outcome.window_hours, headline_window=study.headline_window
        )
        _find_open_windows(database, episodes, study)
        points = database.scratch / "points.parquet"
        database.write(sql("points/listed"), points)
        write_features(episodes, study, points, folder / LISTED_FEATURES_FILE)
        return _ranked(database, scorer, scored_at, folder)


def write_prepared_worklist(features: FeatureTable, scorer: Scorer, now: datetime, folder: Path) -> Summary:
    """A prepared table's rows without a label."""
    with connect(scorer.project) as database:
        database.table("open_windows", sql("nightly/open_rows", cohort=parquet(features.cohort.file)))
        listed = f"FROM {parquet(features.file)} SEMI JOIN open_windows USING (encounter_id)"
        database.write(listed, folder / LISTED_FEATURES_FILE)
        return _ranked(database, scorer, now.isoformat(timespec="seconds"), folder)


def _find_open_windows(database: Database, episodes: Episodes, study: Study) -> None:
    """The study's own rules select from recent patients, without waiting for their codes."""
    rules, contact_columns = (
        outcome_of(study).cohort,
        episodes.extract.project.settings.worklist.contact_columns,
    )
    database.set(kind=rules.kind, contact_columns=contact_columns)
    database.table("recent_patients", sql("nightly/recent_patients"))
    episodes.show_in(database, "recent_patients")
    find_conditions(database, rules)
    database.table("uncoded", sql("nightly/uncoded"))
    database.table("provisional", sql("nightly/provisional"))
    database.execute("INSERT INTO episode_conditions SELECT encounter_id, true, false FROM provisional")
    label_episodes(database, study)
    database.table(
        "open_windows", sql("nightly/open_windows", contact_columns=map(plain_name, contact_columns))
    )


def _ranked(database: Database, scorer: Scorer, scored_at: str, folder: Path) -> Summary:
    features = database.frame(f"FROM {parquet(folder / LISTED_FEATURES_FILE)}")
    database.connection.register(
        "scored", scorer.score_features(features).with_columns(features["encounter_id"])
    )
    database.set(study=scorer.study, scored_at=scored_at)
    (folder / WORKLIST_FILE).parent.mkdir()
    written = database.write(sql("nightly/worklist"), folder / WORKLIST_FILE)
    left_out = database.rows("SELECT left_out, count(*) AS count FROM open_windows GROUP BY ALL ORDER BY ALL")
    return written | {
        "why_none": None,
        "scored_at": scored_at,
        "model_id": scorer.model_id,
        "left_out": {found["left_out"]: found["count"] for found in left_out if found["left_out"]},
    }


def _write_departments(episodes: Episodes, study: Study, folder: Path) -> None:
    """Each department's state now, which the form fills in. A patient's own waits are no part of it."""
    with episodes.connect() as database:
        database.set(scored_at=episodes.extract.ends_at)
        database.table("arrivals", sql("nightly/arriving_now"))
        build_family(database, study, "department", built={"arrivals"})
        states = "COLUMNS(lambda name: name NOT LIKE 'door_to_%' AND name NOT LIKE 'bed_to_%')"
        database.write(f"SELECT {states} FROM department_family", folder / DEPARTMENTS_FILE)
