"""The heart-failure window study beside the post-discharge paper's protocol written plainly.

43,000 simulated patients give about the paper's 5,250 with heart failure. Ours is everything from features to
metrics, for all ten candidates. The plain version is BDAM alone: 100 matrices for each of 8 windows, with a
500-tree forest in 5 folds on each. Three matrices are timed and the rest scaled from them. Building them is
not counted.
"""

import time

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from benchmarks.bench import Bench
from benchmarks.measure import call, counted
from benchmarks.steps import build, graph_of
from benchmarks.table import Row
from readmit_dag.cli.demo import simulate_project
from readmit_dag.papers.post_discharge.analyses.landmarks import is_in_gap
from readmit_dag.registry.training_sets import ROWS_FILE
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.folds import Fold
from readmit_dag.training.rows import Rows, read_frame

MATRICES, FOLDS, TIMED = 8 * 100, 5, [(3, 14), (7, 30), (30, 180)]


def study_in(folder):
    return graph_of(folder).studies["heart_failure_windows"]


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
    return steps.training.output.folder, steps.model.output.folder


def plain(folder, training_set):
    """The CPU seconds and AUROC of each timed matrix."""
    study, frame = study_in(folder).cohort.study, read_frame(training_set / ROWS_FILE)
    found = []
    for checkpoint, window in TIMED:
        rows = Rows(frame.filter(checkpoint_days=checkpoint, window_days=window))
        rows = Rows(rows.frame.filter(~is_in_gap(rows)))
        candidates = CandidateSet(study, EFFORTS["paper"], rows.inputs.columns)
        everyone = Fold(rows, np.ones(len(rows.labels), bool), candidates.context, rows.inputs)
        matrix = everyone.prepared(candidates.preparation("bdam")).training
        forest = RandomForestClassifier(500, max_depth=15, min_samples_split=15, random_state=0)
        with counted():
            start = time.process_time()
            auroc = cross_val_score(forest, matrix, rows.labels, cv=FOLDS, scoring="roc_auc").mean()
            found.append((time.process_time() - start, auroc))
    return found


def compare(bench: Bench):
    folder, effort = bench.new_folder(), bench.sized("standard", "paper")
    cohort = call(prepare, folder, bench.patient_count(5000, 43_000), effort).result
    sql = call(features, folder)
    both = sql.then(call(ours, folder))
    facts = (
        f"{cohort:,} simulated patients with heart failure, {effort} effort\n"
        f"features: {sql.result:,} rows, {sql.wall:.1f} s wall, {sql.cpu:.1f} s CPU, {sql.gigabytes:.2f} GB"
    )
    yield (our_row := Row("ours", both, facts=facts))
    training_set, model = both.result
    scaled = call(plain, folder, training_set).times(MATRICES / len(TIMED))
    table = read_frame(model / "results/landmarks.parquet")
    bdam, lines = table.filter(pl.col("has_gap"), model="bdam", metric="auroc"), []
    for (checkpoint, window), (seconds, auroc) in zip(TIMED, scaled.result, strict=True):
        stacked = bdam.filter(checkpoint_days=checkpoint, window_days=window)["value"].item()
        lines.append(
            f"day {checkpoint}/{window}: {seconds:.1f} s CPU, AUROC {auroc:.3f} (ours {stacked:.3f})"
        )
    lines.append(f"ratio {scaled.cpu / both.cpu / FOLDS:.0f} if each matrix had one forest and no folds")
    yield Row(f"plain, scaled from {len(TIMED)} of {MATRICES}", scaled, our_row, "\n".join(lines))
