"""Two projects that get the same files each night. One has `readmit night`, and the other `readmit run`."""

import shutil
import subprocess

import polars as pl

from readmit_dag.storage.releases import release_summary
from tests.support import readmit, warehouse

# What a night must have as a whole run does.
SAME = {
    "worklist": "* EXCLUDE (cautions)",
    "inpatients": "*",
    "scores": "* EXCLUDE (run_at)",
    "performance": "*",
    "drift": "*",
    "decisions": "*",
    "flags": "*",
}


class Twins:
    def __init__(self, project):
        readmit("night", project)
        self.by_night, self.by_run = project, project.with_name("twin")
        subprocess.run(["cp", "-a", self.by_night, self.by_run], check=True)

    def merge_and_delete(self, day):
        """In the day's file, a listed patient is merged into another. Returns a third, who is deleted."""
        listed = "SELECT DISTINCT patient_id FROM results.worklist ORDER BY md5(patient_id) LIMIT 3"
        (merged,), (survivor,), (deleted,) = warehouse(self.by_night, listed)
        patients, patient = (
            pl.read_csv(self.by_night / "extract/patients.csv", infer_schema=False),
            pl.col("patient_id"),
        )
        patients.filter(patient.is_in([merged, deleted])).with_columns(
            merged_into=pl.when(patient == merged).then(pl.lit(survivor)),
            deleted=patient == deleted,
            updated_at=day,
        ).write_csv(self.by_night / f"extract/patients_{day}.csv")
        return deleted

    def copy_files(self):
        shutil.rmtree(self.by_run / "extract")
        shutil.copytree(self.by_night / "extract", self.by_run / "extract")
        shutil.copy(self.by_night / "readmit.toml", self.by_run)

    def run_both(self, status=0):
        """What each printed."""
        self.copy_files()
        return readmit("night", self.by_night, status=status), readmit("run", self.by_run, status=status)

    def assert_same(self, studies):
        queries = [f"SELECT {columns} FROM results.{table}" for table, columns in SAME.items()]
        for query in [*queries, *(f"FROM cohorts.{study}" for study in studies)]:
            ordered = f"FROM ({query}) ORDER BY ALL"
            assert warehouse(self.by_night, ordered) == warehouse(self.by_run, ordered), query
        assert listed_in_csv(self.by_night) == listed_in_csv(self.by_run)
        for name in ["worklist/inpatients.csv", *(f"reports/{study}-monitoring.html" for study in studies)]:
            ours, theirs = (project / "output/current" / name for project in (self.by_night, self.by_run))
            assert ours.read_bytes() == theirs.read_bytes(), name


def listed_in_csv(project):
    """Each row repeats its own report's cautions, and a night keeps the report. The other cautions stay."""
    release = project / "output/current"
    rows = pl.read_csv(release / "worklist/worklist.csv", infer_schema=False).fill_null("").to_dicts()
    stored = warehouse(project, "SELECT study, encounter_id, cautions FROM results.worklist")
    assert {(row["study"], row["encounter_id"], row["cautions"]) for row in rows} == set(stored)
    entries = release_summary(release)["_units"]
    for row in rows:
        of_report = " ".join(f"{lead}." for lead in entries[row["study"]]["headline"]["cautions"])
        assert of_report in row["cautions"]
        row["cautions"] = row["cautions"].replace(of_report, "").split()
    return rows


def warnings_in(printed):
    return [line for line in printed.splitlines() if line.startswith("Warning from")]
