"""A whole `readmit run` of the heart-failure recipe, with our SVM and with scikit-learn's parts.

The baseline is `RBFSampler` and `LinearSVC`, with half as many features as ours. Its primal solver is the one
whose result does not depend on other threads.
"""

from dataclasses import replace

import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import RBFSampler
from sklearn.svm import LinearSVC

from benchmarks.bench import Bench
from benchmarks.measure import call
from benchmarks.methods.recipes import SIZES, invented_rows
from benchmarks.table import Row
from readmit_dag.cli.main import app
from readmit_dag.training.catalogue import MODELS

STUDY = """
recipe = "heart_failure"
table = { path = "rows.parquet", patient = "patient_id", label = "label" }
feature_sets.baseline = ["measured_0", "flag_*"]
"""


class LibrarySVM(ClassifierMixin, BaseEstimator):
    """Unlike a pipeline, it takes weights, so that over-sampling costs it no more than it costs ours."""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y, sample_weight=None):
        self.sampler_ = RBFSampler(gamma="scale", n_components=512, random_state=0)
        self.svm_ = LinearSVC(C=self.C / 2, dual=False).fit(self.sampler_.fit_transform(X), y, sample_weight)
        self.classes_ = self.svm_.classes_
        return self

    def decision_function(self, X):
        return self.svm_.decision_function(self.sampler_.transform(X))


def ours(folder):
    if app(["run", str(folder), "--study", "timed"], standalone_mode=False):
        raise RuntimeError("The run failed.")


def with_the_library(folder):
    MODELS["svm"] = replace(MODELS["svm"], make=lambda study: LibrarySVM())
    ours(folder)


def compare(bench: Bench):
    count, *shape = SIZES["heart_failure"]
    # A fifth of the table is held out.
    count, effort = bench.sized(1000, count * 5 // 4), bench.sized("quick", "standard")
    table = invented_rows(count, *shape).frame.drop(pl.selectors.ends_with("_days"))

    def new_project():
        folder = bench.new_folder()
        (folder / "studies").mkdir()
        (folder / "studies/timed.toml").write_text(STUDY)
        (folder / "readmit.toml").write_text(f'effort = "{effort}"')
        table.write_parquet(folder / "rows.parquet")
        return folder

    yield (our_row := Row("ours", call(ours, new_project()), facts=f"{count:,} rows, {effort} effort"))
    yield Row("RBFSampler and LinearSVC", call(with_the_library, new_project()), our_row)
