"""The abdominal-pain and heart-failure recipes, and steps combined by name."""

import io
import json
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.papers.abdominal_pain.sections import reduced
from readmit_dag.reports.results import Results
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.training import catalogue
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.fitted import fit_all
from readmit_dag.training.folds import Fold
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import Rows
from readmit_dag.training.search import search
from readmit_dag.training.selection import ModelSelection
from tests.reports.reading import assert_fit_a_phone
from tests.support import build
from tests.training.tables import predictions, trained, visits

SETS = 'features.continuous = ["pulse"]\nfeature_sets.baseline = ["ward", "noise"]\n'
RECIPES = {name: f'extends = "{name}"\n{SETS}' for name in ("abdominal_revisit_72h", "heart_failure_30d")}


def wide_visits(seed=0):
    extra = np.random.default_rng(seed + 10).normal(size=(12, 1500))
    return visits(seed=seed).with_columns(
        **{f"extra_{number}": column for number, column in enumerate(extra)}
    )


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return {
        name: trained(tmp_path_factory.mktemp(name), wide_visits(), text) for name, text in RECIPES.items()
    }


def result(steps, name):
    return pl.read_parquet(steps.model.output.folder / f"results/{name}.parquet")


def candidates_of(steps, effort="quick"):
    rows = Rows.read(steps.training.output.folder, "train")
    return rows, CandidateSet(steps.model.study, EFFORTS[effort], rows.inputs.columns)


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_changing_the_held_out_rows_changes_nothing_fitted_or_chosen(studies, name, tmp_path):
    steps, rows, others = studies[name], wide_visits(), wide_visits(seed=1)
    is_held_out = pl.col("id").is_in(predictions(steps).filter(split="test")["encounter_id"].implode())
    changed = [pl.when(is_held_out).then(others[c]).otherwise(c).alias(c) for c in rows.columns[2:]]
    again = trained(tmp_path, rows.with_columns(changed), RECIPES[name])
    for part in ("chosen", "candidates", "thresholds"):
        assert again.model.summary[part] == steps.model.summary[part]
    assert result(again, "effects").equals(result(steps, "effects"))
    assert not predictions(again).equals(predictions(steps))
    frame = Rows.read(steps.training.output.folder, "test").frame
    np.testing.assert_array_equal(
        *(RiskModel.load(each.model.output.folder).risks(frame) for each in (steps, again))
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_any_candidate_can_be_saved_and_then_holds_no_training_row(studies, name, tmp_path):
    steps = studies[name]
    (rows, candidates), held_out = (
        candidates_of(steps),
        Rows.read(steps.training.output.folder, "test"),
    )
    saved = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")
    scores = {each: saved[f"score_{each}"].to_numpy() for each in candidates.by_name}
    parameters = {each: found["parameters"] for each, found in steps.model.summary["candidates"].items()}
    fitted = fit_all(candidates, rows, held_out, scores, parameters, lambda doing: None)
    whole = Fold(rows, np.ones(len(rows.labels), bool), candidates.context, held_out.inputs)
    fitted_rows = {}
    for preparation, later, names in candidates.by_preparation():
        fitted_rows |= dict.fromkeys(names, len(whole.prepared(preparation, later).labels))
    raw = rows.inputs["noise"].to_numpy()
    scaled = ((raw - raw.mean(dtype=float)) / raw.std(dtype=float)).astype(np.float32)
    for candidate, model in fitted.models.items():
        model.save(tmp_path)
        with zipfile.ZipFile(tmp_path / "model.skops") as archive:
            content = b"".join(map(archive.read, archive.namelist()))
            arrays = [np.load(io.BytesIO(archive.read(n))) for n in archive.namelist() if n.endswith(".npy")]
        # Resampling changes the number of rows that a step or a model is fitted on.
        counts = {len(rows.labels), *(fitted_rows[member] for member in candidates.members(candidate))}
        assert arrays
        assert not [array.shape for array in arrays if counts & set(array.shape)], candidate
        # Splits and medians may fall on a few values. Stored rows, even of events only, would show more.
        events = np.concatenate([raw[rows.labels == 1], scaled[rows.labels == 1]])
        assert np.mean([value.tobytes() in content for value in events]) < 0.1, candidate
        loaded = RiskModel.load(tmp_path).risks(held_out.frame)
        np.testing.assert_allclose(loaded, fitted.risks(candidate, "test"), atol=1e-5)


@pytest.mark.slow
def test_shared_folds_and_weights_give_what_a_plain_pipeline_gives(studies):
    steps = studies["heart_failure_30d"]
    rows, candidates = candidates_of(steps)
    saved = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")
    for name in (
        "grid_logistic_median_over",
        "grid_logistic_stepwise_median",
        "grid_naive_bayes_median_over",
    ):
        made = [catalogue.STEPS[step].make(candidates.context) for step in candidates.preparation(name)[1:]]
        pipeline, folds = make_pipeline(*made, candidates.model(name, {})), PredefinedSplit(saved["fold"])
        plain = cross_val_predict(
            pipeline, rows.inputs.to_pandas(), rows.labels, cv=folds, method="predict_proba"
        )
        np.testing.assert_allclose(saved[f"score_{name}"], plain[:, 1], atol=2e-3)


def test_a_fold_is_imputed_and_resampled_once_for_all_trials(studies, monkeypatch):
    made = Counter()
    for name, entry in list(catalogue.STEPS.items()):
        counting = replace(entry, make=lambda study, n=name, e=entry: made.update([n]) or e.make(study))
        monkeypatch.setitem(catalogue.STEPS, name, counting)
    rows, candidates = candidates_of(studies["abdominal_revisit_72h"])
    candidates.by_name = {name: each for name, each in candidates.by_name.items() if each.model == "logistic"}
    ModelSelection(candidates, rows, lambda doing: None).run()
    assert (made["median"], made["fence"], made["one_sided"], made["bootstrap"]) == (6, 3, 3, 3)


def test_the_grid_is_whole_at_standard_effort_and_tests_every_choice_at_quick(studies):
    steps = studies["heart_failure_30d"]
    sizes = [
        Counter(each.group for each in candidates_of(steps, e)[1].by_name.values())
        for e in ("quick", "standard")
    ]
    assert [(size["grid"], size["baseline"]) for size in sizes] == [(12, 3), (54, 3)]
    assert set(result(steps, "effects")["choice"]) == {
        "chi-square selection",
        "stepwise selection",
        "K-modes imputation",
        "over-sampling",
        "under-sampling",
        "features beyond the baseline ones",
    }


def test_an_effect_is_the_paired_difference_of_its_candidates(studies):
    steps = studies["abdominal_revisit_72h"]
    labels = Rows.read(steps.training.output.folder, "train").labels
    saved = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")
    found = result(steps, "effects").filter(choice="balanced bootstrap", models="logistic regression")
    for metric, score in (("auroc", roc_auc_score), ("brier_before_calibration", brier_score_loss)):
        expected = score(labels, saved["score_full_logistic"]) - score(
            labels, saved["score_logistic_one_sided"]
        )
        row = found.filter(metric=metric).row(0, named=True)
        assert row["low"] < row["value"] == pytest.approx(expected)
    assert found.filter(metric="mean_score")["low"].item() > 0.15
    assert abs(found.filter(metric="brier")["value"].item()) < 0.005


def test_the_papers_figures_are_at_the_models_own_cut_off_and_hide_small_counts(studies):
    steps = studies["heart_failure_30d"]
    labels = Rows.read(steps.training.output.folder, "train").labels
    scores = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")[
        "score_grid_logistic_median_over"
    ]
    figures = result(steps, "paper_metrics")
    found = figures.filter(model="grid_logistic_median_over", split="cv")["sensitivity"].item()
    assert found == pytest.approx(recall_score(labels, scores >= 0.5))
    caught = figures.filter(split="test")["sensitivity"].drop_nulls() * steps.cohort.summary["test_events"]
    assert not caught.round().is_between(1, 10).any()


def test_reduced_models_keep_ten_features_with_the_informative_ones_first(studies):
    top = result(studies["abdominal_revisit_72h"], "top_features")
    assert top["model"].value_counts()["count"].to_list() == [10, 10, 10]
    assert set(top.filter(pl.col("rank") <= 2, model="reduced_logistic")["feature"]) == {"pulse", "visits"}


def test_rebalancing_inflates_each_models_risks_until_it_is_recalibrated(studies):
    found = result(studies["abdominal_revisit_72h"], "paper_calibration")
    excess = found.group_by("is_recalibrated", "model").agg(excess=(pl.col("x") - pl.col("y")).mean())
    assert excess.height == 2 * 8
    assert excess.filter(is_recalibrated=False)["excess"].min() > 0.1
    assert excess.filter(is_recalibrated=True)["excess"].abs().max() < 0.1


def test_two_refits_give_close_but_different_risks(studies):
    assert 0 < result(studies["abdominal_revisit_72h"], "stability")["risk_gap"].item() < 0.1


def test_the_votes_weights_are_searched(studies):
    steps = studies["abdominal_revisit_72h"]
    labels = Rows.read(steps.training.output.folder, "train").labels
    saved = pl.read_parquet(steps.model.output.folder / "out_of_fold.parquet")
    weights = json.loads(result(steps, "paper_metrics").filter(model="full_vote")["parameters"][0])
    members = [saved[f"score_{name}"].to_numpy() for name in weights]
    np.testing.assert_allclose(
        saved["score_full_vote"], np.average(members, axis=0, weights=[*weights.values()])
    )
    assert roc_auc_score(labels, saved["score_full_vote"]) > roc_auc_score(labels, np.mean(members, axis=0))


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        ("abdominal_revisit_72h", ["Does the preprocessing help?", "top ten features", "All features"]),
        ("heart_failure_30d", ["Does the preprocessing help?", "Baseline features", "Top three by recall"]),
    ],
)
@pytest.mark.scenario
def test_the_report_has_the_papers_tables(studies, name, headings):
    report = build(studies[name].report)
    page = (report.folder / report.page).read_text()
    assert all(heading in page for heading in headings)
    assert_fit_a_phone(report.folder / report.page)


@pytest.mark.slow
def test_the_reduced_models_have_no_curves_where_there_is_one_band(studies):
    results = Results(build(studies["abdominal_revisit_72h"].evaluation).folder / "results")
    assert list(reduced(results)["curves"]) == ["roc", "precision_recall"]
    assert {row["title"] for row in reduced(results)["shared"] if row["count"] == 3} >= {"Pulse"}
    results.tables["flagging"] = results.tables["flagging"].tail(1)
    assert not reduced(results)["curves"]


def test_a_bayesian_search_beats_a_random_one_on_a_smooth_problem():
    def best(kind, seed):
        found = []

        def objective(trials):
            found.extend(-abs(trial["a"] - 13) - abs(trial["b"] - 31) for trial in trials)
            return found[-len(trials) :]

        search(kind, {"a": list(range(40)), "b": list(range(40))}, 30, seed, objective)
        assert len(found) == 30
        return max(found)

    assert sum(best("bayesian", seed) - best("random", seed) for seed in range(6)) > 0


def test_a_table_without_baseline_columns_or_vitals_gets_no_such_candidates(tmp_path):
    steps = trained(tmp_path, visits(count=100), 'extends = "heart_failure_30d"\n')
    candidates = CandidateSet(steps.model.study, EFFORTS["quick"], ["age", "sex", "pulse"]).by_name
    assert {candidate.features for candidate in candidates.values()} == {"all", "paper"}
    steps = trained(tmp_path, visits(count=100), 'extends = "abdominal_revisit_72h"\n')
    candidates = CandidateSet(steps.model.study, EFFORTS["quick"], ["pulse"]).by_name
    assert "logistic_fenced" not in candidates
    assert candidates["full_forest"].outliers == "keep"


def test_a_study_file_combines_steps_by_name(tmp_path):
    study = """
        recipe = "yardsticks"
        analyses = ["effects"]
        grids.mine = { balance = ["none", ["tomek", "under"], "tomek"], model = ["naive_bayes"] }
        candidates.stumps = { select = "chi_square", model = "xgboost", parameters = { max_depth = 1 } }
    """
    steps = trained(tmp_path, visits(), study)
    titles = [found["title"] for found in steps.model.summary["candidates"].values()]
    assert "Naive Bayes, with Tomek links and under-sampling" in titles
    assert "XGBoost, with chi-square selection" in titles
    assert set(result(steps, "effects")["choice"]) == {"Tomek links", "under-sampling"}


@pytest.mark.parametrize(
    ("candidate", "error", "message"),
    [
        ('model = "svm", select = "top_ten"', SettingsError, "needs a model that ranks"),
        ('model = "svm", balance = ["over", "tomek"]', SettingsError, "name one step"),
        ('model = "svm", features = "few"', SettingsError, 'no feature set "few"'),
        ('model = "forest", parameters.max_dept = 3', ReadmitError, 'Did you mean "max_depth"'),
    ],
)
def test_a_candidate_that_cannot_work_is_refused_by_name(tmp_path, candidate, error, message):
    with pytest.raises(error, match=message):
        trained(tmp_path, visits(), f"candidates.odd = {{ {candidate} }}\n")
