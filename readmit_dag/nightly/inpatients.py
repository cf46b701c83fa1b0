"""Everyone in hospital on a morning, ranked by the risk of the outcome should they leave alive."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

import polars as pl

from readmit_dag.cohorts.episodes import Episodes
from readmit_dag.cohorts.mornings import find_mornings, find_points
from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.nightly.late_codes import features_at
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.settings.companions import owner_of
from readmit_dag.settings.study import Study
from readmit_dag.sources.reading import plain_name
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.storage.releases import INPATIENTS_FILE, LISTED_FEATURES_FILE, RISK_BY_DAY_FILE
from readmit_dag.storage.summaries import Summary

# Without `as_of`, an extract ends at its latest arrival. One this near midnight means that the day is whole.
_EVENING = timedelta(hours=6)


def _latest_morning(extract: CheckedExtract, ends_at: str) -> date:
    local = datetime.fromisoformat(ends_at).astimezone(extract.project.zone)
    if extract.project.as_of:
        return local.date()
    # A date without a time could be any hour, so it counts as the last one.
    return (local + (timedelta(days=1) if local.time() == time() else _EVENING)).date()


def write_inpatients(episodes: Episodes, study: Study, scorer: Scorer, folder: Path) -> Summary:
    """This morning's, for a study's `mornings` companion. Without a list, the summary says why."""
    extract = episodes.extract
    if extract.ends_at is None:
        return {"why_none": "Dates are shifted, so nobody is known to be in hospital now."}
    morning = _latest_morning(extract, extract.ends_at)
    midnight = datetime.combine(morning, time(), extract.project.zone)
    now = max(datetime.fromisoformat(extract.ends_at), midnight).isoformat()
    with episodes.connect() as database:
        find_mornings(database, morning, admitted_by=now)
        database.set(scored_at=now)
        database.table("open_stays", sql("nightly/open_stays"))
        database.table("present", sql("nightly/present", is_now=True))
        left_out = database.rows(sql("nightly/unlisted_stays"))
        rows = _with_earlier_mornings(database, episodes, study, scorer, folder)
        (folder / INPATIENTS_FILE).parent.mkdir()
        written = database.write(_ranked(database, episodes, study, scorer, rows), folder / INPATIENTS_FILE)
    return written | {
        "why_none": None,
        "morning": morning.isoformat(),
        "scored_at": extract.ends_at,
        "model_id": scorer.model_id,
        "left_out": {found["reason"]: found["count"] for found in left_out},
    }


def inpatients_on_day(episodes: Episodes, study: Study, scorer: Scorer, day: date) -> pl.DataFrame:
    """Any morning's, from what was known then. Only `site` and `unit` are as the extract now has them."""
    ends_at = episodes.extract.ends_at
    if ends_at and day > _latest_morning(episodes.extract, ends_at):
        raise ReadmitError(
            f"{day} is after the extract's end, so nothing is known of it. Ask for an earlier day."
        )
    with episodes.connect() as database:
        find_mornings(database, day)
        database.table("asked", sql("nightly/present", is_now=False))
        find_points(database, study)
        rows = features_at(database, episodes, study, "FROM points")
        return database.frame(_ranked(database, episodes, study, scorer, rows)).drop("is_stale", "cautions")


def _with_earlier_mornings(
    database: Database, episodes: Episodes, study: Study, scorer: Scorer, folder: Path
) -> pl.DataFrame:
    """The features of the mornings in `present`. The same pass gives each stay's risk on its earlier ones."""
    database.table("stay_records", "FROM stay_records SEMI JOIN present USING (patient_id)")
    database.set(day=None, admitted_by=None)
    database.table("mornings", sql("mornings/mornings"))
    database.table("asked", sql("nightly/stay_so_far"))
    with episodes.narrowed_to(database, "asked"):
        find_points(database, study)
    stays = database.frame("SELECT encounter_id, first_record_id AS _stay, _days, _is_today FROM asked")
    rows = features_at(database, episodes, study, "FROM points").join(
        stays, "encounter_id", maintain_order="left"
    )
    today, earlier = rows.filter("_is_today"), rows.filter(_is_today=False)
    by_day = earlier.select(encounter_id="_stay", days="_days", risk=pl.Series(scorer.risks(earlier)))
    by_day.write_parquet(folder / RISK_BY_DAY_FILE)
    today.with_columns(encounter_id="_stay").drop(stays.columns[1:]).write_parquet(
        folder / LISTED_FEATURES_FILE
    )
    return today


def _ranked(database: Database, episodes: Episodes, study: Study, scorer: Scorer, rows: pl.DataFrame) -> str:
    """A query for the list of the mornings in `asked`, whose features are `rows`."""
    database.connection.register("scored", scorer.score_features(rows).with_columns(rows["encounter_id"]))
    contact_columns = episodes.extract.project.settings.worklist.contact_columns
    database.set(study=owner_of(study.name), contact_columns=contact_columns)
    return sql("nightly/inpatients", contact_columns=map(plain_name, contact_columns))
