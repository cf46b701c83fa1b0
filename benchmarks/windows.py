"""The heart-failure window study beside the post-discharge paper's protocol written plainly.

    python benchmarks/windows.py [--effort paper] [--patients 43000]

43,000 simulated patients give about the paper's 5,250 with heart failure. Ours is everything from features to
metrics, for all ten candidates. The plain version is BDAM alone: 100 matrices for each of 8 windows, with a
500-tree forest in 5 folds on each. Three matrices are timed and the rest scaled from them. Building them is
not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from measure import measure
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from readmit_dag.cli.demo import simulate_project
from readmit_dag.dag.graph import Graph
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run
from readmit_dag.studies.analyses.landmarks import is_in_gap
from readmit_dag.studies.folds import Fold
from readmit_dag.studies.lineup import Lineup
from readmit_dag.studies.rows import Rows, read_frame
from readmit_dag.studies.training_set import ROWS_FILE

MATRICES, FOLDS, TIMED = 8 * 100, 5, [(3, 14), (7, 30), (30, 180)]


def study_in(folder):
    return Graph(Run(load_project(folder))).studies["heart_failure_windows"]


def build(step):
    for parent in step.parents:
        if "summary" not in parent.__dict__:
            build(parent)
    step.materialize()
    return step.summary


def prepare(folder, patients, effort):
    simulate_project(folder, patients)
    settings = folder / "readmit.toml"
    settings.write_text(settings.read_text().replace('"quick"', f'"{effort}"'))
    return build(study_in(folder).cohort)["patients"]


def features(folder):
    return build(study_in(folder).features)["rows"]


def ours(folder):
    steps = study_in(folder)
    build(steps.evaluation)
    return steps.training.folder, steps.model.folder


def plain(folder, training_set):
    """The CPU seconds and AUROC of each timed matrix."""
    study, frame = study_in(folder).cohort.study, read_frame(training_set / ROWS_FILE)
    found = []
    for checkpoint, window in TIMED:
        rows = Rows(frame.filter(checkpoint_days=checkpoint, window_days=window))
        rows = Rows(rows.frame.filter(~is_in_gap(rows)))
        lineup = Lineup(study, EFFORTS["paper"], rows.inputs.columns)
        everyone = Fold(rows, np.ones(len(rows.labels), bool), lineup.context, rows.inputs)
        matrix = everyone.prepared(lineup.preparation("bdam")).training
        forest = RandomForestClassifier(500, max_depth=15, min_samples_split=15, random_state=0)
        start = time.process_time()
        auroc = cross_val_score(forest, matrix, rows.labels, cv=FOLDS, scoring="roc_auc").mean()
        found.append((time.process_time() - start, auroc))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", choices=["standard", "paper"], default="paper")
    parser.add_argument("--patients", type=int, default=43_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cohort = measure(prepare, folder, options.patients, options.effort).result
        print(f"{cohort:,} simulated patients with heart failure, {options.effort} effort", flush=True)
        sql = measure(features, folder)
        print(f"features {sql}  ({sql.result:,} rows)", flush=True)
        rest = measure(ours, folder)
        print(f"models   {rest}", flush=True)
        training_set, model = rest.result
        timed = measure(plain, folder, training_set).result
        table = read_frame(model / "results/landmarks.parquet")
    bdam = table.filter(pl.col("has_gap"), model="bdam", metric="auroc")
    for (checkpoint, window), (seconds, auroc) in zip(TIMED, timed, strict=True):
        stacked = bdam.filter(checkpoint_days=checkpoint, window_days=window)["value"].item()
        print(
            f"plain, day {checkpoint}/{window}: {seconds:.1f} s CPU, AUROC {auroc:.3f} (ours {stacked:.3f})"
        )
    scaled = MATRICES * np.mean([seconds for seconds, _ in timed])
    ratio = scaled / (sql.cpu + rest.cpu)
    print(f"plain, scaled to {MATRICES} matrices: {scaled:,.0f} s CPU")
    print(f"{ratio:.0f} times faster; {ratio / FOLDS:.0f} times if each matrix had one forest and no folds")


if __name__ == "__main__":
    main()
