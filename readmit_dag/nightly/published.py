"""The lists as a release publishes them. An earlier night's is first checked against the newest extract."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from readmit_dag.cohorts.mornings import find_stay_records
from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.storage.releases import COHORT_FILE, INPATIENTS_FILE, WORKLIST_FILE, study_folder
from readmit_dag.storage.summaries import Summary

# The statuses of a study whose files come from an earlier release.
KEPT = ("failed", "kept")
# Each is also the key of its summary in a study's entry.
ListKind = Literal["worklist", "inpatients"]
LIST_FILES: dict[ListKind, str] = {"worklist": WORKLIST_FILE, "inpatients": INPATIENTS_FILE}
_READ_BY = {"worklist": "nightly/listed", "inpatients": "nightly/listed_inpatients"}
_NOT_REFRESHED = {
    "worklist": "This list was not refreshed in the last run, so it lacks the newest discharges.",
    "inpatients": "This list was not refreshed in the last run, so it lacks the newest admissions.",
}


def leave_out(database: Database, view: str) -> dict[str, int]:
    """Create a view of `open_windows` without those whom nobody should call, and count them by reason."""
    database.table("left_out", sql("nightly/left_out"))
    database.view(view, "FROM open_windows ANTI JOIN left_out USING (encounter_id)")
    counts = database.rows("SELECT reason, count(*) AS count FROM left_out GROUP BY ALL ORDER BY ALL")
    return {found["reason"]: found["count"] for found in counts}


def cautions_of(entry: Summary, alerts: Sequence[str], kind: ListKind = "worklist") -> list[str]:
    """Sentences for whoever reads a study's list. `entry` is the study's in a release's summary."""
    of_model = [f"{lead}." for lead in entry["headline"]["cautions"] if kind == "worklist"]
    stale = [_NOT_REFRESHED[kind]] * (entry["status"] in KEPT)
    return [*stale, *alerts, *of_model, *entry[kind].get("cautions", [])]


def publish_list(
    project: Project,
    extract: CheckedExtract | None,
    study: Study,
    entry: Summary,
    cautions: Sequence[str],
    source: Path,
    target: Path,
) -> Summary:
    """Write the list with `is_stale` and `cautions`, and tell what that changes in its summary."""
    is_stale, changed = entry["status"] in KEPT, {}
    with extract.connect() if extract and is_stale else connect(project) as database:
        database.set(is_stale=is_stale, cautions=list(cautions))
        database.view("kept", sql("nightly/any_list", worklist=parquet(source)))
        if is_stale and not entry["headline"]["window_days"]:
            # It imports Polars, which a run with nothing to do never needs.
            from readmit_dag.nightly.remaining import lower_first_format

            lower_first_format(database, source.parents[1] / COHORT_FILE)
        # A prepared table's list has no windows, and nothing to be checked against.
        if is_stale and extract and database.value("SELECT count(closes_at) FROM kept"):
            left_out = _check_against(database, extract, study)
            changed["left_out"] = dict(Counter(entry["worklist"]["left_out"]) + Counter(left_out))
        else:
            database.view("still_listed", "FROM kept")
        target.parent.mkdir(parents=True, exist_ok=True)
        return database.write(sql("nightly/published"), target) | changed


def publish_inpatients(
    project: Project,
    extract: CheckedExtract | None,
    entry: Summary,
    cautions: Sequence[str],
    source: Path,
    target: Path,
) -> Summary:
    """Like `publish_list`. An earlier morning's list loses those who are no longer in hospital."""
    is_stale, summary = entry["status"] in KEPT, entry["inpatients"]
    with extract.connect() if extract and is_stale else connect(project) as database:
        database.set(is_stale=is_stale, cautions=list(cautions))
        database.view("kept", f"FROM {parquet(source)}")
        database.view("still_listed", "FROM kept")
        if is_stale and extract:
            find_stay_records(database)
            database.set(scored_at=extract.ends_at)
            database.view("open_stays", sql("nightly/open_stays"))
            database.view("still_listed", sql("nightly/kept_inpatients"))
        target.parent.mkdir(parents=True, exist_ok=True)
        written = database.write(sql("nightly/published"), target)
    gone = Counter({"no longer in hospital": summary["rows"] - written["rows"]})
    return written | {"left_out": dict(Counter(summary["left_out"]) + gone)}


def _check_against(database: Database, extract: CheckedExtract, study: Study) -> dict[str, int]:
    # The study may have been edited into one on a prepared table since its list was made.
    kind = study.cohort.kind if study.cohort else "inpatient"
    returns = study.outcome.kinds if study.outcome else ("emergency", "observation", "inpatient")
    database.set(scored_at=extract.ends_at, kind=kind, outcome_kinds=returns)
    database.set(first_return_only=bool(study.outcome and study.outcome.first_return_only))
    database.table("open_windows", sql("nightly/kept_windows"))
    return leave_out(database, "still_listed")


@dataclass(frozen=True)
class PublishedList:
    """One study's list, as every form of it shows it."""

    study: str
    headline: Summary
    summary: Summary
    is_stale: bool
    cautions: list[str]
    patients: list[dict[str, Any]]

    def with_notices(self, notices: Sequence[str], is_stale: bool) -> "PublishedList":
        """With what has become known since it was published."""
        return replace(self, is_stale=self.is_stale or is_stale, cautions=[*notices, *self.cautions])

    def marked_rows(self) -> list[dict[str, Any]]:
        """For a table or a file, where each row must carry its cautions."""
        return [
            row | {"is_stale": self.is_stale, "cautions": " ".join(self.cautions)} for row in self.patients
        ]


def read_lists(
    project: Project, release: Path, summary: Summary, kind: ListKind = "worklist"
) -> list[PublishedList]:
    """Of each study that has a step for it, whether or not that gave a list. `summary` is the release's."""
    lists = []
    with connect(project) as database:
        for name, entry in summary["_units"].items():
            if kind in entry:
                file = study_folder(release, name) / LIST_FILES[kind]
                rows = database.rows(sql(_READ_BY[kind], worklist=parquet(file))) if file.exists() else []
                cautions = cautions_of(entry, summary.get("alerts", []), kind)
                lists.append(
                    PublishedList(
                        name, entry["headline"], entry[kind], entry["status"] in KEPT, cautions, rows
                    )
                )
    return lists
