"""A study's whole evaluation and report, beside its held-out intervals alone looped through scikit-learn.

python benchmarks/evaluation.py
"""

import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from readmit_dag.dag.graph import Graph
from readmit_dag.settings.project import load_project
from readmit_dag.store.step import Run

ROWS, RESAMPLES = 250_000, 1000
# The loop takes minutes, and each turn of it as long as the last.
RESAMPLES_LOOPED = 20
STUDY = """
recipe = "yardsticks"
table = { path = "visits.csv", id = "id", patient = "patient", label = "returned" }
feature_sets = { rule = ["visits"] }
"""


def write_project(folder: Path) -> pl.DataFrame:
    random = np.random.default_rng(0)
    labs, earlier = random.normal(size=(5, ROWS)).round(2), random.poisson(1, ROWS)
    visits = pl.DataFrame(
        {
            "id": np.arange(ROWS).astype(str),
            "patient": random.integers(ROWS // 2, size=ROWS),
            "sex": random.choice(["Female", "Male"], ROWS),
            "site": random.choice(["North", "South", "East"], ROWS),
            "visits": earlier,
            **{f"lab_{number}": values for number, values in enumerate(labs)},
            "returned": random.random(ROWS) < expit(-2.8 + 0.4 * earlier + 0.3 * labs.sum(axis=0)),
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


def looped_seconds(held_out: pl.DataFrame) -> float:
    patients, started = held_out["patient_id"].unique(), process_time()
    for seed in range(RESAMPLES_LOOPED):
        rows = (
            patients.sample(fraction=1, with_replacement=True, seed=seed)
            .to_frame()
            .join(held_out, "patient_id")
        )
        chosen = rows.filter("is_chosen")
        for part in *rows.partition_by("model"), *chosen.partition_by("sex"), *chosen.partition_by("site"):
            by_scikit_learn(part)
    return (process_time() - started) * RESAMPLES / RESAMPLES_LOOPED


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        visits = write_project(Path(name))
        steps, seconds = Graph(Run(load_project(Path(name)))).studies["visits"], {}
        for step in steps.until("reports"):
            started = process_time()
            step.materialize()
            seconds[step] = process_time() - started
        predictions = pl.read_parquet(steps.evaluation.folder / "results/predictions.parquet")
        page_bytes = (steps.report.folder / steps.report.page).stat().st_size
    held_out = predictions.filter(split="test").join(visits, left_on="encounter_id", right_on="id")
    with threadpool_limits(1):
        looped = looped_seconds(held_out)
    ours = seconds[steps.evaluation] + seconds[steps.report]
    print(f"{held_out['encounter_id'].n_unique():,} held-out rows, {RESAMPLES:,} resamples, in CPU seconds")
    print(f"evaluation {seconds[steps.evaluation]:.1f} + report {seconds[steps.report]:.1f} = {ours:.1f}")
    print(f"scikit-learn {looped:.0f}, from {RESAMPLES_LOOPED} resamples: {looped / ours:.0f} times as long")
    print(f"page {page_bytes / 1000:.0f} kB")


if __name__ == "__main__":
    main()
