"""Each paper's search beside the same search written plainly, on invented rows of the paper's size.

The plain version cross-validates an imbalanced-learn Pipeline for each trial, with the same candidates,
folds and cores. It takes each step from a library where one has it, and ours where none does.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import OneSidedSelection
from joblib import parallel_config
from scipy.special import expit
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from benchmarks.bench import Bench
from benchmarks.measure import call
from benchmarks.table import Row
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.catalogue import STEPS
from readmit_dag.training.parallel import one_thread_per_fit
from readmit_dag.training.rows import Rows
from readmit_dag.training.search import search, weightings
from readmit_dag.training.selection import ModelSelection

# Training rows (four fifths of the paper's), measured columns, flags, and the log-odds of an average row.
SIZES = {"abdominal": (20_000, 30, 587, -3.15), "heart_failure": (13_440, 12, 37, -1.7)}
STUDY = """
recipe = "{recipe}"
table = {{ path = "unused", label = "label" }}
features.continuous = ["measured_*"]
feature_sets.baseline = ["measured_0", "flag_*"]
"""


def invented_rows(count, measured, flags, intercept):
    random = np.random.default_rng(0)
    numbers = random.standard_t(8, (count, measured))
    marks = random.random((count, flags)) < 0.4 / np.arange(1, flags + 1) ** 0.7
    odds = (
        numbers[:, :6] @ np.linspace(0.4, 0.1, 6)
        + 0.4 * (numbers[:, 6] > 1)
        + marks[:, :20] @ random.normal(0, 0.4, 20)
    )
    numbers[random.random(numbers.shape) < np.linspace(0, 0.4, measured)] = np.nan
    columns = {f"measured_{n}": column for n, column in enumerate(numbers.T.astype(np.float32))}
    columns |= {f"flag_{n}": column for n, column in enumerate(marks.T.astype(np.float32))}
    frame = pl.DataFrame(columns, nan_to_null=True).with_columns(
        patient_id=random.integers(int(0.8 * count), size=count),
        label=(random.random(count) < expit(intercept + odds - odds.mean())).astype(int),
        window_days=pl.lit(None, pl.Int32),
        checkpoint_days=pl.lit(None, pl.Int32),
    )
    return Rows(frame)


def set_up(recipe, effort, size):
    rows = invented_rows(*size)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "timed.toml")
        path.write_text(STUDY.format(recipe=recipe))
        return rows, CandidateSet(load_study("timed", {"timed": path}), effort, rows.inputs.columns)


def ours(recipe, effort, size):
    rows, candidates = set_up(recipe, effort, size)
    with one_thread_per_fit():
        entries = ModelSelection(candidates, rows, lambda doing: None).run()
    return {name: roc_auc_score(rows.labels, entry.scores) for name, entry in entries.items()}


def plain_step(name, context):
    step = STEPS[name].make(context)
    if name.startswith("top_ten"):
        return SelectFromModel(step.estimator, max_features=10, threshold=-np.inf)
    return {
        "median": SimpleImputer(strategy="median", add_indicator=True).set_output(transform="pandas"),
        "encode": FunctionTransformer(np.asarray),
        "one_sided": OneSidedSelection(random_state=context.seed),
    }.get(name, step)


def plain(recipe, effort, size):
    rows, candidates = set_up(recipe, effort, size)
    table, folds = rows.inputs.to_pandas(), PredefinedSplit(rows.folds(effort.folds, 0))

    def best_scores(name, candidate):
        columns, *names = candidates.preparation(name)
        tried = []

        def objective(trials):
            for trial in trials:
                model = [candidates.model(name, trial)]
                if candidate.model == "svm":
                    model = [RBFSampler(gamma="scale", n_components=512, random_state=0), LinearSVC()]
                pipeline = make_pipeline(*(plain_step(step, candidates.context) for step in names), *model)
                method = "decision_function" if candidate.model == "svm" else "predict_proba"
                scores = cross_val_predict(
                    pipeline, table[list(columns)], rows.labels, cv=folds, method=method, n_jobs=-1
                )
                scores = scores.reshape(len(table), -1)[:, -1]
                tried.append((roc_auc_score(rows.labels, scores), scores))
            return [auroc for auroc, _ in tried[-len(trials) :]]

        search(candidate.search, candidates.space(name), effort.trials, 0, objective)
        return max(tried, key=lambda trial: trial[0])

    with one_thread_per_fit(), parallel_config("threading"):
        best = {name: best_scores(name, each) for name, each in candidates.by_name.items() if each.model}
    aurocs = {name: auroc for name, (auroc, _) in best.items()}
    for name, candidate in candidates.by_name.items():
        if candidate.vote:
            scores = [best[member][1] for member in candidate.vote]
            votes = (np.average(scores, axis=0, weights=weights) for weights in weightings(len(scores), 0))
            aurocs[name] = max(roc_auc_score(rows.labels, vote) for vote in votes)
    return aurocs


def compare(bench: Bench, recipe: str, effort: str):
    count, measured, flags, intercept = SIZES[recipe]
    count = bench.sized(1000, count)
    arguments = recipe, EFFORTS[effort], (count, measured, flags, intercept)
    fast = call(ours, *arguments)
    yield (our_row := Row("ours", fast, facts=f"{count:,} × {measured + flags}, {effort} effort"))
    slow = call(plain, *arguments)
    gaps = [auroc - slow.result[name] for name, auroc in fast.result.items()]
    best = max(fast.result.values()) - max(slow.result.values())
    facts = [
        *(
            f"{name:45} AUROC {slow.result[name]:.4f}, ours {auroc:.4f}"
            for name, auroc in fast.result.items()
        ),
        f"ours less plain: {best:+.4f} for the best, {min(gaps):+.4f} to {max(gaps):+.4f} over {len(gaps)}",
        f"{slow.wall / fast.wall:.1f} times ours in wall time",
    ]
    yield Row("plain", slow, our_row, "\n".join(facts))
