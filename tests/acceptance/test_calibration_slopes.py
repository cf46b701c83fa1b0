"""Calibration at each effort and checkpoint, and noise, with the candidates that every study has.

Each of ten simulated hospitals trains a model, which is judged on all patients of the next one.
"""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from readmit_dag.database import connect
from readmit_dag.evaluation.calibration import fit_logistic, log_odds
from readmit_dag.evaluation.metrics import auroc
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.training.fitted import fit_all
from readmit_dag.training.parallel import fitting_on
from readmit_dag.training.rows import Rows
from readmit_dag.training.selection import ModelSelection
from tests.support import build, graph_of, readmit, write_files

pytestmark = pytest.mark.acceptance

SEEDS = range(10)
# To take minutes and not hours, there are none of the papers' candidates, fewer features and few wider rows.
FAMILIES = ["demographics", "visit", "earlier_use", "diagnoses", "lace"]
STUDIES = {
    "heart_failure_windows": f"max_folds = 5\nfeatures.families = {[*FAMILIES, 'after_stay']}",
    "heart_failure_30d": f"features.families = {FAMILIES}",
}
WIDER_ROWS = 5000


def simulated(folder, seed, *options):
    readmit("simulate", folder, "--seed", seed, *options)
    return write_files(
        folder,
        {
            f"studies/{name}.toml": f'extends = "{name}"\nrecipe = "stack"\n{own}'
            for name, own in STUDIES.items()
        },
    )


def steps_of(folder, study, effort):
    """Features are made once, whatever the effort."""
    settings = (
        f'timezone = "America/New_York"\nas_of = 2024-12-31\neffort = "{effort}"\nsource.path = "extract"'
    )
    return graph_of(write_files(folder, {"readmit.toml": settings})).studies[study]


def labelled_rows(steps):
    features = build(steps.features).output
    with connect(steps.features.project) as database:
        return database.frame(f"FROM ({features.model_rows()}) WHERE label IS NOT NULL ORDER BY ALL")


def chosen_model(steps, judged):
    """Its name, and its risks for those rows. Only the chosen candidate is refitted, and nothing is saved."""
    rows, candidates = build(steps.training).job(steps.model).rows_and_candidates()
    with fitting_on(None):
        selection = ModelSelection(candidates, rows, lambda doing: None)
        results = selection.run()
        chosen = selection.choose(results)
        scores = {name: result.scores for name, result in results.items()}
        parameters = {name: result.parameters for name, result in results.items()}
        fitted = fit_all(candidates.only(chosen), rows, Rows(judged), scores, parameters, lambda doing: None)
    return chosen, fitted.risks(chosen, "test")


def slopes_by_checkpoint(rows, true_risks):
    """The simulator knows a true risk only at discharge. Later, the outcomes that it drew stand in."""
    rows = rows.join(true_risks, ["encounter_id", "window_days"], "left", nulls_equal=True)
    for (day,), part in rows.group_by(pl.col("checkpoint_days").fill_null(0)):
        judged = part.drop_nulls("truth") if day == 0 else part.with_columns(truth="label")
        assert judged.height >= 0.98 * part.height
        design = np.column_stack([log_odds(judged["risk"].to_numpy()), judged["window_days"].to_dummies()])
        yield day, fit_logistic(design, judged["truth"].to_numpy())[0]


def mean_and_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


@pytest.fixture(scope="module")
def hospitals(tmp_path_factory):
    return [simulated(tmp_path_factory.mktemp("slopes"), seed, "--patients", 20_000) for seed in SEEDS]


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("effort", EFFORTS)
def test_the_mean_slope_is_near_1_at_each_checkpoint(hospitals, monkeypatch, effort, study):
    monkeypatch.setitem(EFFORTS, effort, replace(EFFORTS[effort], max_wider_rows=WIDER_ROWS))
    slopes, chosen = defaultdict(list), Counter()
    for folder, other in zip(hospitals, [*hospitals[1:], hospitals[0]], strict=True):
        rows = labelled_rows(steps_of(other, study, effort))
        name, risks = chosen_model(steps_of(folder, study, effort), rows)
        chosen[name] += 1
        truth = (
            pl.read_parquet(other / "truth/true_risk.parquet").filter(study=study).rename({"risk": "truth"})
        )
        for day, slope in slopes_by_checkpoint(rows.with_columns(risk=risks), truth):
            slopes[day].append(slope)
    print(f"\n{study} at {effort} effort (simulated), which chose {dict(chosen)}")
    for day, found in sorted(slopes.items()):
        print(f"day {day}: mean slope {mean_and_error(found)}")
    assert [np.mean(found) for found in slopes.values()] == pytest.approx([1] * len(slopes), abs=0.1)


def test_on_noise_no_candidate_learns_from_the_wider_rows(tmp_path):
    """Out of fold too, where a validation patient's wider rows would show."""
    aurocs = defaultdict(list)
    # A hospital has few held-out events, so ten would leave a standard error of half the bound.
    for seed in range(30):
        folder = simulated(tmp_path / str(seed), seed, "--patients", 8000, "--noise")
        steps = steps_of(folder, "heart_failure_30d", "quick")
        model = build(steps.model).output
        assert model.training_set.record["wider_rows"]
        predictions = pl.read_parquet(model.folder / "predictions.parquet")
        chosen = predictions.filter(model=model.record["chosen"], split="test").with_columns(
            model=pl.lit("chosen")
        )
        for key, rows in pl.concat([predictions, chosen]).group_by("model", "split"):
            aurocs[key].append(auroc(rows["label"].to_numpy(), rows["risk"].to_numpy(), Rows(rows).strata))
    for (name, split), found in sorted(aurocs.items()):
        print(f"{name}, {split} (noise): mean AUROC {mean_and_error(found)}")
    assert [np.mean(found) for found in aurocs.values()] == pytest.approx([0.5] * len(aurocs), abs=0.03)
