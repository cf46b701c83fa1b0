"""What a release adds to its studies' lists: flags and arms, the calls so far, and timelines."""

from collections import Counter
from pathlib import Path

from readmit_dag.database import Database, connect, parquet, sql
from readmit_dag.registry.deletions import without_deleted
from readmit_dag.registry.flags import record_flags
from readmit_dag.registry.ledger import show_in
from readmit_dag.registry.scores import score_history
from readmit_dag.registry.state import Registry
from readmit_dag.settings.project import Project
from readmit_dag.staging.checked import CheckedExtract
from readmit_dag.staging.merges import MERGES_FILE, listed
from readmit_dag.storage.files import file_written_atomically
from readmit_dag.storage.releases import (
    ALIASES_FILE,
    CALLS_FILE,
    COHORT_FILE,
    FLAGS_FILE,
    INPATIENTS_FILE,
    NEW_TODAY_FILE,
    TIMELINE_FILE,
    WORKLIST_FILE,
    study_folder,
)
from readmit_dag.storage.summaries import Summary


def _files(release: Path, studies: list[str], name: str) -> dict[str, Path]:
    return {study: file for study in studies if (file := study_folder(release, study) / name).exists()}


def publish_outreach(
    project: Project,
    extract: CheckedExtract | None,
    entries: dict[str, Summary],
    deleted: Path | None,
    release: Path,
) -> dict[str, Summary]:
    """It records the new flags, and takes those who are held back off the lists. Returns the entries then."""
    studies = project.in_leading_order(entries)
    lists = _files(release, studies, WORKLIST_FILE)
    (release / CALLS_FILE).parent.mkdir()
    with extract.connect() if extract else connect(project) as database:
        _find_people(database, project, extract)
        if lists:
            database.set(
                leading_order=studies, numbered=[name for name in lists if project.studies[name].has_no_ids]
            )
            every_list = parquet(*lists.values(), options=", union_by_name = true")
            database.table("listed", sql("outreach/listed", lists=every_list))
            new_flags = database.rows(sql("outreach/new_flags"))
            record_flags(project.output, new_flags, project.settings.worklist.hold_back)
            show_in(database, project.output, "flags")
            _write_new_today(database, project, list(lists), release)
        if project.settings.worklist.hold_back:
            entries = entries | {name: _hold_back(database, entries[name], lists[name]) for name in lists}
        if extract and (shown := [*lists.values(), *_files(release, studies, INPATIENTS_FILE).values()]):
            database.view("on_lists", f"FROM {parquet(*shown, options=', union_by_name = true')}")
            database.write(sql("outreach/timeline"), release / TIMELINE_FILE)
        cohorts = {name: parquet(file) for name, file in _files(release, studies, COHORT_FILE).items()}
        database.view("labels", sql("outreach/labels", cohorts=cohorts))
        queries = {
            ALIASES_FILE: "FROM aliases ORDER BY ALL",
            CALLS_FILE: f"FROM ({sql('outreach/of_people', name='calls')}) ORDER BY call_id",
            FLAGS_FILE: sql("outreach/outcomes"),
        }
        if deleted:
            database.view("deleted", f"FROM {parquet(deleted)}")
        for name, query in queries.items():
            database.write(without_deleted(database, query) if deleted else query, release / name)
    return entries


def _find_people(database: Database, project: Project, extract: CheckedExtract | None) -> None:
    """Create `aliases`, and the view `flags`."""
    for name in ("calls", "flags"):
        show_in(database, project.output, name)
    if extract is None:
        database.view("staged_encounters", "SELECT patient_id, encounter_id FROM stored_calls LIMIT 0")
    merges = listed(extract.staged["patients"].folder / MERGES_FILE) if extract else None
    database.table("aliases", sql("outreach/aliases", merges=merges))
    database.set(hold_back=project.settings.worklist.hold_back)
    database.view("flags", sql("outreach/first_arms"))


def _write_new_today(database: Database, project: Project, studies: list[str], release: Path) -> None:
    database.table("new_today", "SELECT study, patient_id FROM listed LIMIT 0")
    for study in studies:
        if history := score_history(Registry(project.output, study)):
            database.set(study=study)
            database.execute(f"INSERT INTO new_today {sql('outreach/new_today', history=history)}")
    database.write("FROM new_today ORDER BY ALL", release / NEW_TODAY_FILE)


def _hold_back(database: Database, entry: Summary, file: Path) -> Summary:
    summary = entry["worklist"]
    with file_written_atomically(file) as scratch:
        rows = database.write(sql("outreach/without_held_back", worklist=parquet(file)), scratch)["rows"]
    left_out = Counter(summary["left_out"]) + Counter({"held back": summary["rows"] - rows})
    return entry | {"worklist": summary | {"rows": rows, "left_out": dict(left_out)}}
