"""What a list's risks and reasons cost with the stack, and with each yardstick in its place."""

import time
from pathlib import Path

from benchmarks.accuracy.nested import only, silent, training_set_of
from readmit_dag import open_project
from readmit_dag.settings.project import load_project
from readmit_dag.storage.summaries import read_summary
from readmit_dag.training.files import OUT_OF_FOLD_FILE
from readmit_dag.training.fitted import fit_all
from readmit_dag.training.fitting import TrainingJob
from readmit_dag.training.parallel import fitting_on
from readmit_dag.training.rows import Rows, read_frame

_LISTED, _REPEATS = 1000, 7
_TIMED = ("logistic", "xgboost", "stack")


def scoring_costs(folder: Path, study: str) -> str:
    project, training_set = load_project(folder), training_set_of(folder, study)
    (saved,) = (folder / "output/state/models" / study).glob("[!.]*")
    job = TrainingJob(project, project.studies[study], training_set, False, silent)
    (rows, candidates), held_out = job.rows_and_candidates(), Rows.read(training_set, "test")
    candidates = only(candidates, [*candidates.members("stack"), *_TIMED])
    out_of_fold, record = read_frame(saved / OUT_OF_FOLD_FILE), read_summary(saved)["candidates"]
    scores = {name: out_of_fold[f"score_{name}"].to_numpy() for name in candidates.by_name}
    parameters = {name: record[name]["parameters"] for name in candidates.by_name}
    with fitting_on(1):
        models = fit_all(candidates, rows, held_out, scores, parameters, silent).models
    scorer, listed = open_project(folder).model(study), held_out.frame.head(_LISTED)

    def cpu_seconds(name: str) -> float:
        scorer._model = models[name]
        started = time.process_time()
        scorer.score_features(listed)
        return time.process_time() - started

    costs = (f"{name} {min(cpu_seconds(name) for _ in range(_REPEATS)):.3f}" for name in _TIMED)
    return f"CPU s to score {listed.height:,} rows with reasons: {', '.join(costs)}"
