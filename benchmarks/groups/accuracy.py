"""The chosen model beside AutoGluon on public data: AUROC on identical folds and held out, and CPU time.

AutoGluon is fitted on all training rows, and so judged on the held-out ones, only at the large size.
"""

import shutil
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.accuracy.nested import outer_fold
from benchmarks.accuracy.peer import FOLDS, HELD_OUT, KEYS, PeerFit, autogluon, cohort_rows
from benchmarks.accuracy.scoring import scoring_costs
from benchmarks.bench import Bench
from benchmarks.measure import ROOT, Measured, call, readmit
from benchmarks.projects import study_facts, warehouse
from benchmarks.table import Row, skipped
from readmit_dag.evaluation.bootstrap import estimate, resample
from readmit_dag.evaluation.metrics import Scored, discrimination_within

EXAMPLES = {
    "triage_admission": "nhamcs",
    "diabetes_heart_failure": "diabetes-130",
    "diabetes": "diabetes-130",
}
_NAMES = {"ours": "readmit", "narrow": "readmit without wider rows", "peer": "AutoGluon"}
_RESAMPLES = 1000


def compared(risks: pl.DataFrame) -> str:
    """AUROC within each fold, averaged, and its paired differences. Intervals resample patients."""
    patients, folds = (
        risks[name].rank("dense").to_numpy().astype(int) - 1 for name in ("patient_id", "fold")
    )
    labels, count = risks["label"].to_numpy(), patients.max() + 1
    statistics = {
        name: discrimination_within(Scored(labels, risks[name].to_numpy(), patients, count), folds)
        for name in _NAMES
        if name in risks
    }
    aurocs = {name: found["auroc"] for name, found in resample(statistics, count, _RESAMPLES, 0).items()}
    lines = [", ".join(f"{_NAMES[name]} {values[0]:.4f}" for name, values in aurocs.items())]
    for one, other in ("ours", "peer"), ("narrow", "peer"), ("ours", "narrow"):
        if {one, other} <= aurocs.keys():
            difference = "{:+.4f} ({:+.4f} to {:+.4f})".format(*estimate(aurocs[one] - aurocs[other]))
            lines.append(f"  {_NAMES[one]} minus {_NAMES[other]}: {difference}")
    return "\n".join(lines)


def _cost(peer: PeerFit, whole_run: Measured) -> str:
    return (
        f"AutoGluon fitted {len(peer.models)} models in {peer.cpu:.0f} CPU s, "
        f"{peer.cpu / whole_run.cpu:.2f} times readmit's whole run"
    )


def _study(study: str, bench: Bench):
    data = Path(bench.public_data or "", EXAMPLES[study])
    if not (bench.public_data and data.is_dir() and bench.autogluon):
        yield skipped(study, f"it needs --autogluon, and --public-data with {EXAMPLES[study]}")
        return
    project = bench.new_folder() / "project"
    shutil.copytree(ROOT / "examples" / data.name, project, ignore=shutil.ignore_patterns("data", "output"))
    (project / "data").symlink_to(data)
    whole_run = readmit("run", project, "--study", study)
    with warehouse(project) as database:
        rows = cohort_rows(database, study)
        held_out = database.sql(
            "SELECT encounter_id, risk AS ours FROM results.predictions WHERE is_chosen AND split = 'test'"
        ).pl()
    yield Row("readmit run", whole_run, facts=study_facts(project, study))
    yield f"      {call(scoring_costs, project, study).result}"
    folds = []
    for fold in range(FOLDS):
        ours, peer = call(outer_fold, project, study, fold), autogluon(bench, study, rows, fold)
        folds.append(peer.risks.join(ours.result, "encounter_id"))
        chosen = "chose {chosen}; without wider rows, {chosen_if_narrow}".format(
            **ours.result.row(0, named=True)
        )
        yield Row(f"fold {fold + 1}, both ways", ours, facts=f"{chosen}\n{_cost(peer, whole_run)}")
    yield f"  {FOLDS} folds: {compared(pl.concat(folds))}"
    judged = rows.select(KEYS)
    if bench.size == "large":
        peer = autogluon(bench, study, rows, HELD_OUT)
        judged = peer.risks
        yield f"  All training rows: {_cost(peer, whole_run)}"
    yield f"  Held out: {compared(judged.join(held_out, 'encounter_id'))}"


JOBS = {study: partial(_study, study) for study in EXAMPLES}
