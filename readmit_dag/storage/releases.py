"""Releases are immutable folders. `current`, `preview` and `validation` are links to one each."""

from pathlib import Path

from readmit_dag.errors import ReadmitError
from readmit_dag.storage.manifests import damaged_file
from readmit_dag.storage.summaries import RESULTS_FOLDER, SUMMARY_FILE, Summary, read_summary

WAREHOUSE_FILE = "warehouse.duckdb"
REPORT_INDEX = "reports/index.html"
WORKLIST_PAGE, WORKLIST_CSV = "worklist/index.html", "worklist/worklist.csv"
INPATIENTS_PAGE, INPATIENTS_CSV = "worklist/inpatients.html", "worklist/inpatients.csv"
CALLS_FILE, FLAGS_FILE = "worklist/calls.parquet", "worklist/flags.parquet"
# For the lists' pages: people's ids before a merge, their encounters, and the episodes that are new.
ALIASES_FILE, TIMELINE_FILE = "worklist/aliases.parquet", "worklist/timeline.parquet"
NEW_TODAY_FILE = "worklist/new_today.parquet"

# In a study's folder of a release:
COHORT_FILE, FEATURES_FILE = "cohorts.parquet", "features.parquet"
WORKLIST_FILE, INPATIENTS_FILE = f"{RESULTS_FOLDER}/worklist.parquet", f"{RESULTS_FOLDER}/inpatients.parquet"
SCORER_FOLDER = "scorer"
# After a night, the features of the latest episodes. The others' are those of the last whole run.
RECENT_FEATURES_FILE = f"{SCORER_FOLDER}/recent_features.parquet"
# In the scorer's folder: its description; each site's state as the extract ends; and the listed patients'
# features as they were scored, which the form can start from.
DESCRIPTION_FILE, DEPARTMENTS_FILE = "scorer.json", "departments.parquet"
LISTED_FEATURES_FILE = "worklist_features.parquet"
# Beside those: each listed episode's risk on the days since it ended.
RISK_BY_DAY_FILE = "risk_by_day.parquet"


def current_link(output: Path) -> Path:
    return output / "current"


def preview_link(output: Path) -> Path:
    return output / "preview"


def validation_link(output: Path) -> Path:
    return output / "validation"


def latest_release(output: Path) -> Path:
    """The current release or, before there is one, the preview."""
    for link in (current_link(output), preview_link(output)):
        if link.exists():
            return link.resolve()
    raise ReadmitError("Nothing is published yet. Run `readmit run` first.")


def study_folder(release: Path, study: str) -> Path:
    return release / "studies" / study


def scorer_folder(role: str | None) -> str:
    """In a study's folder of a release: that of its own model, or of its companion's in a role."""
    return f"{SCORER_FOLDER}_{role}" if role else SCORER_FOLDER


def release_summary(link: Path) -> Summary:
    """What the release behind a link holds; empty when there is none, or its summary is damaged."""
    return {} if damaged_file(link, SUMMARY_FILE, [SUMMARY_FILE]) else read_summary(link)


def require_whole(release: Path, *paths: Path) -> None:
    """Fail if any of these files or folders of a release is not as it was published."""
    names = tuple(str(path.relative_to(release)) for path in paths)
    if file := damaged_file(release, names, [SUMMARY_FILE, WAREHOUSE_FILE] if release.exists() else []):
        raise ReadmitError(f"{file} is damaged or missing. `readmit run` makes it again.")


def published_file(output: Path, name: str | Path) -> Path:
    """A file of the latest release, unless it is damaged. One that was never published is not there."""
    release = latest_release(output)
    require_whole(release, release / name)
    return release / name
