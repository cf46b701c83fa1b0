"""Tasks that a worker can import, and a study that uses every kind of parallel work."""

import os
import signal
import time

import polars as pl
from threadpoolctl import threadpool_info

from tests.support import build, graph_of, write_files
from tests.training.tables import TABLE, visits

# Two searches, cleaned rows, a network and its learning curve, and a swarm that restarts five times.
STUDY = """
recipe = "yardsticks"
max_folds = 2
analyses = ["swarm", "learning_curve"]
damip.max_factors = 2

[candidates]
damip = { encode = "ranked", select = "swarm", model = "damip" }
svm = { impute = "kmodes", balance = ["tomek", "over"], model = "svm", search = "grid" }
forest = { model = "forest", parameters = { n_estimators = 10 } }
network = { encode = "compact", model = "network", parameters = { max_epochs = 5 } }
"""


def own_study(folder, settings, study=STUDY, **run_options):
    files = {"readmit.toml": settings, "studies/own.toml": study + TABLE, "visits.csv": visits().write_csv()}
    return graph_of(write_files(folder, files), **run_options).studies["own"]


def results_of(steps):
    """Out-of-fold scores, predictions and the analyses' tables."""
    folder = build(steps.model).output.folder
    return {path.stem: pl.read_parquet(path).rows() for path in folder.rglob("*.parquet")}


def most_threads(data):
    return max(pool["num_threads"] for pool in threadpool_info())


def quote(data):
    return float(data[0])


def kill(data, process):
    os.kill(process or os.getpid(), signal.SIGKILL)
    time.sleep(60)


def freeze(data, process):
    os.kill(process, signal.SIGSTOP)
