"""A study's whole evaluation and report, beside its held-out intervals alone looped through scikit-learn."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.bench import Bench
from benchmarks.measure import call, counted
from benchmarks.steps import build, graph_of
from benchmarks.table import Row

RESAMPLES = 1000
# The loop takes minutes, and each turn of it as long as the last.
RESAMPLES_LOOPED = 20
STUDY = """
recipe = "yardsticks"
table = { path = "visits.csv", id = "id", patient = "patient", label = "returned" }
feature_sets = { rule = ["visits"] }
"""


def write_project(folder: Path, count: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    labs, earlier = random.normal(size=(5, count)).round(2), random.poisson(1, count)
    visits = pl.DataFrame(
        {
            "id": np.arange(count).astype(str),
            "patient": random.integers(count // 2, size=count),
            "sex": random.choice(["Female", "Male"], count),
            "site": random.choice(["North", "South", "East"], count),
            "visits": earlier,
            **{f"lab_{number}": values for number, values in enumerate(labs)},
            "returned": random.random(count) < expit(-2.8 + 0.4 * earlier + 0.3 * labs.sum(axis=0)),
        }
    )
    visits.write_csv(folder / "visits.csv")
    (folder / "readmit.toml").write_text('effort = "standard"')
    (folder / "studies").mkdir()
    (folder / "studies/visits.toml").write_text(STUDY)
    return visits


def by_scikit_learn(rows: pl.DataFrame) -> list[object]:
    """It leaves out the calibration intercept, for which scikit-learn has no offset."""
    labels, risks, flags = (rows[name].to_numpy() for name in ("label", "risk", "is_flagged"))
    return [
        metrics.roc_auc_score(labels, risks),
        metrics.average_precision_score(labels, risks),
        metrics.brier_score_loss(labels, risks),
        metrics.confusion_matrix(labels, flags),
        LogisticRegression(C=np.inf).fit(logit(risks)[:, None], labels).coef_,
    ]


def looped(held_out: pl.DataFrame) -> None:
    patients = held_out["patient_id"].unique()
    with threadpool_limits(1), counted():
        for seed in range(RESAMPLES_LOOPED):
            drawn = patients.sample(fraction=1, with_replacement=True, seed=seed)
            rows = drawn.to_frame().join(held_out, "patient_id")
            chosen = rows.filter("is_chosen")
            for part in (
                *rows.partition_by("model"),
                *chosen.partition_by("sex"),
                *chosen.partition_by("site"),
            ):
                by_scikit_learn(part)


def train(folder: Path) -> None:
    build(graph_of(folder).studies["visits"].in_service)


def materialize(folder: Path, step_name: str) -> Path:
    step = getattr(graph_of(folder).studies["visits"], step_name)
    with counted():
        build(step)
    return step.folder


def compare(bench: Bench):
    folder = bench.new_folder()
    visits = write_project(folder, bench.sized(5000, 250_000))
    call(train, folder)
    evaluation, report = (call(materialize, folder, step) for step in ("evaluation", "report"))
    predictions = pl.read_parquet(evaluation.result / "results/predictions.parquet")
    held_out = predictions.filter(split="test").join(visits, left_on="encounter_id", right_on="id")
    page = report.result / graph_of(folder).studies["visits"].report.page
    facts = (
        f"{held_out['encounter_id'].n_unique():,} held-out rows, {RESAMPLES:,} resamples\n"
        f"evaluation {evaluation.cpu:.1f} s CPU, report {report.cpu:.1f}; "
        f"page {page.stat().st_size / 1000:.0f} kB"
    )
    yield (ours := Row("ours", evaluation.then(report), facts=facts))
    scaled = call(looped, held_out).times(RESAMPLES / RESAMPLES_LOOPED)
    yield Row(f"scikit-learn, scaled from {RESAMPLES_LOOPED}", scaled, ours)
