"""Made the files in this folder, from invented rows. It runs only on the code that saved format 1:

git worktree add ../released 32a94c7
PYTHONPATH=../released python tests/training/released_models/make.py
"""

import lzma
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from readmit_dag.studies.competition import Competition
from readmit_dag.studies.fitted import fit_all
from readmit_dag.studies.lineup import Lineup
from readmit_dag.studies.risk_model import RiskModel
from readmit_dag.studies.rows import Rows
from scipy.special import expit

from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study

HERE = Path(__file__).parent
# Every model, and every step that a pipeline keeps.
STUDY = """
recipe = "yardsticks"
table = { path = "unused", label = "label" }
features.continuous = ["pulse"]
damip.max_factors = 2

[candidates]
damip = { encode = "ranked", select = "swarm", model = "damip" }
logistic = { outliers = "missing", impute = "kmodes", select = "stepwise", model = "logistic" }
lda = { select = "chi_square", model = "lda" }
centroid = { model = "centroid" }
tree = { balance = ["tomek", "under"], model = "tree" }
naive_bayes = { model = "naive_bayes" }
svm = { model = "svm" }
loose_svm = { balance = "over", model = "svm", parameters = { C = 10.0, gamma = 0.3, n_frequencies = 64 } }
xgboost = { select = "top_ten", model = "xgboost", parameters = { n_estimators = 5 } }
forest = { select = "top_ten", balance = "bootstrap", model = "forest", parameters = { n_estimators = 2 } }
patient_forest = { model = "patient_forest", parameters = { n_estimators = 2 } }
network = { encode = "compact", model = "network", parameters = { max_epochs = 3 } }
vote = { vote = ["xgboost", "loose_svm", "forest"] }
"""


def invented_rows(count, seed):
    random = np.random.default_rng(seed)
    pulse, visits = 80 + 10 * random.standard_t(4, count), random.poisson(1, count)
    ward, complaint = random.choice(["north", "south", "east"], count), random.integers(25, size=count)
    odds = (pulse - 80) / 12 + 0.5 * (visits - 1) + 0.8 * (ward == "east") + 1.5 * (complaint < 8) - 2
    return pl.DataFrame(
        {
            "encounter_id": [f"v{number}" for number in range(count)],
            "patient_id": random.integers(count, size=count),
            "pulse": pl.Series(pulse).scatter(random.choice(count, count // 10), None),
            "visits": visits,
            "ward": ward,
            "complaint": complaint.astype(str),
            "codes": [list("xyz"[:length]) for length in random.integers(4, size=count)],
            "label": (random.random(count) < expit(odds)).astype(int),
        }
    ).with_columns(window_days=pl.lit(None, pl.Int32), checkpoint_days=pl.lit(None, pl.Int32))


def main(folder):
    rows, held_out = Rows(invented_rows(900, seed=0)), Rows(invented_rows(60, seed=1))
    (folder / "own.toml").write_text(STUDY)
    lineup = Lineup(load_study("own", {"own": folder / "own.toml"}), EFFORTS["quick"], rows.inputs.columns)
    entries = Competition(lineup, rows, print).run()
    scores = {name: entry.scores for name, entry in entries.items()}
    parameters = {name: entry.parameters for name, entry in entries.items()}
    risks = {}
    for name, model in fit_all(lineup, rows, held_out, scores, parameters, print).models.items():
        model.save(folder)
        (HERE / f"{name}.skops.xz").write_bytes(lzma.compress((folder / "model.skops").read_bytes()))
        risks[name] = RiskModel.load(folder).risks(held_out.frame)
    held_out.frame.write_parquet(HERE / "rows.parquet")
    pl.DataFrame(risks).write_csv(HERE / "risks.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
