"""Freezes a training set's wider rows. Their features are made only here, so no other night pays for them."""

from pathlib import Path

from readmit_dag.cohorts.points import POINTS_FILE
from readmit_dag.cohorts.table import ROWS_FILE
from readmit_dag.cohorts.wider import WIDER_FOLDER, write_wider_cohort
from readmit_dag.database import connect, parquet, sql
from readmit_dag.features.table import FeatureTable, write_features
from readmit_dag.storage.releases import FEATURES_FILE


def freeze_wider_rows(features: FeatureTable, room: int, target: Path) -> int:
    """At most `room` of them, sampled by patient. Tells their number, and writes no file for none."""
    cohort, study = features.cohort, features.study
    with connect(cohort.project, {"seed": study.seed, "max_rows": room}) as database:

        def sampled(labels: Path, values: Path, names: list[str]) -> str:
            rows = features.rows_query(labels, values, names)
            database.view("model_rows", sql("training/wider", rows=rows, cohort=parquet(cohort.file)))
            return features.snapshot_query(names)

        folder = database.scratch if cohort.episodes else cohort.folder / WIDER_FOLDER
        labels, values = folder / ROWS_FILE, folder / FEATURES_FILE
        if cohort.episodes:
            write_wider_cohort(cohort.episodes, study, folder)
            points, asked = folder / POINTS_FILE, folder / "asked.parquet"
            kept = f"FROM {parquet(points)} SEMI JOIN ({sampled(labels, points, [])}) USING (encounter_id)"
            if not database.write(kept, asked)["rows"]:
                return 0
            write_features(cohort.episodes, study, asked, values)
        count = database.write(sampled(labels, values, features.names), target)["rows"]
    if not count:
        target.unlink()
    return count
