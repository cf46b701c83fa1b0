"""AutoGluon's bagged models and their ensemble, on one core: autogluon_fit.py TRAINING JUDGED FOLDER."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

LIMIT_SECONDS = 420
MODELS = {"GBM": [{}, {"extra_trees": True}], "CAT": {}, "XGB": {}, "RF": {}, "XT": {}, "LR": {}}

if __name__ == "__main__":
    training, judged, folder = map(Path, sys.argv[1:])
    # Its limit then counts CPU seconds, so that a busy machine doesn't cut its models short.
    time.time = time.process_time
    rows, started = pd.read_parquet(training), time.process_time()
    predictor = TabularPredictor("label", eval_metric="roc_auc", path=str(training.parent / "models")).fit(
        rows,
        hyperparameters=MODELS,
        num_bag_folds=5,
        time_limit=LIMIT_SECONDS,
        num_cpus=1,
        num_gpus=0,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    fit = {"cpu": time.process_time() - started, "models": predictor.model_names()}
    folder.mkdir()
    (folder / "fit.json").write_text(json.dumps(fit))
    predictor.predict_proba(pd.read_parquet(judged))[1].to_frame("risk").to_parquet(folder / "risks.parquet")
