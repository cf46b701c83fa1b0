"""The post-discharge recipe: its parts on small tables, then a whole study on the simulated hospital."""

from datetime import date
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from imblearn.pipeline import Pipeline
from sklearn.dummy import DummyClassifier
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from readmit_dag.evaluation.calibration import log_odds
from readmit_dag.papers.common.analyses.paper_metrics import paper_metrics
from readmit_dag.papers.post_discharge.analyses.landmarks import is_in_gap
from readmit_dag.papers.post_discharge.survival import survival
from readmit_dag.scoring.any_day import risks_on_any_day
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study
from readmit_dag.training.candidates import CandidateSet
from readmit_dag.training.risk_model import Calibration, RiskModel
from readmit_dag.training.rows import OUTCOME_DAYS, STRATUM, TIME_FEATURES, Rows
from tests.features.on_day import features_on_day
from tests.reports.reading import assert_fit_a_phone
from tests.support import build, graph_of, readmit, write_files
from tests.training.tables import trained, visits

STUDY = load_study("heart_failure_windows", {})


def model_with(risks):
    """Everyone in a stratum gets its given risk."""
    even_odds = Pipeline([("model", DummyClassifier().fit([[0], [0]], [0, 1]))])
    even_odds[0].feature_names_in_ = ["age"]
    values = list(risks.values())
    return RiskModel(
        [even_odds],
        [1],
        Calibration(list(risks), [1.0] * len(risks), log_odds(np.array(values)).tolist(), values),
    )


def on_days(days):
    return pl.DataFrame({"checkpoint_days": pl.Series(days, dtype=pl.Int32)}).with_columns(
        encounter_id=pl.lit("a"), age=80
    )


def test_between_checkpoints_the_hazard_is_interpolated_and_runs_out_with_the_window():
    model = model_with({(0, 14): 0.2, (0, 30): 0.5, (10, 14): 0.1, (10, 30): 0.3})
    found = risks_on_any_day(model, on_days([0, 5, 10, 13, 14, 25, 30]))
    assert {
        (day, window): risk for day, window, risk in found.select(*STRATUM, "risk").rows()
    } == pytest.approx(
        {
            (0, 14): 0.2,
            (0, 30): 0.5,
            (5, 14): 1 - (0.8 * 0.9) ** 0.5,
            (5, 30): 1 - (0.5 * 0.7) ** 0.5,
            (10, 14): 0.1,
            (10, 30): 0.3,
            (13, 14): 1 - 0.9 ** (1 / 4),
            (13, 30): 1 - 0.7 ** (17 / 20),
            (14, 30): 1 - 0.7 ** (16 / 20),
            (25, 30): 1 - 0.7 ** (5 / 20),
        }
    )
    np.testing.assert_allclose(found["threshold"], found["risk"])


def test_a_day_with_no_open_window_has_no_risk():
    assert risks_on_any_day(model_with({(0, 30): 0.5}), on_days([30])).is_empty()


def test_the_gap_is_five_days_and_three_in_the_shortest_window():
    cases = [(0, 7, 3, True), (0, 7, 4, False), (7, 30, 12, True), (7, 30, 13, False), (7, 30, None, False)]
    frame = pl.DataFrame(cases, schema=[*STRATUM, OUTCOME_DAYS, "expected"], orient="row")
    assert is_in_gap(Rows(frame)).tolist() == frame["expected"].to_list()


def test_each_patient_is_learned_from_in_ten_strata_and_each_stratum_equally():
    strata = [(day, window) for day in STUDY.checkpoints for window in STUDY.windows if day < window]
    frame = pl.DataFrame({"patient_id": range(2000)}).join(
        pl.DataFrame(strata, STRATUM, orient="row"), how="cross"
    )
    is_learned = Rows(frame).is_learned_from(seed=0).reshape(2000, 39)
    assert set(is_learned.sum(axis=1)) == {10}
    np.testing.assert_allclose(is_learned.mean(axis=0), 10 / 39, atol=0.04)


def test_survival_is_the_product_limit_in_steps_of_eleven():
    random = np.random.default_rng(0)
    event, followed = random.geometric(0.01, 300), random.choice([30, 90], 300)
    rows = [
        (episode, 0, window, int(day) if day <= window else None)
        for episode, (day, until) in enumerate(zip(event, followed, strict=True))
        for window in (30, 90)
        if window <= until
    ]
    curve = survival([Rows(pl.DataFrame(rows, ["encounter_id", *STRATUM, OUTCOME_DAYS], orient="row"))])
    hazards = [np.mean(event[np.minimum(event, followed) >= day] == day) for day in range(1, 91)]
    np.testing.assert_allclose(curve["event_free"], np.cumprod(1 - np.array(hazards))[curve["days"] - 1])
    seen = event[event <= followed]
    steps = [((seen > start) & (seen <= end)).sum() for start, end in pairwise([0, *curve["days"]])]
    assert len(steps) > 5
    assert min(steps) >= 11


def test_paper_effort_has_the_papers_counts():
    candidates = CandidateSet(STUDY, EFFORTS["paper"], ["age", "after_messages", *TIME_FEATURES])
    forest = candidates.model("bdam", {})
    counts = forest.n_estimators, forest.max_depth, forest.min_samples_split, candidates.context.effort.folds
    assert counts == (500, 15, 15, 5)


def test_a_prepared_table_gets_no_forests_by_period(tmp_path):
    study = trained(tmp_path, visits(count=100), 'extends = "heart_failure_windows"\n').model.study
    assert set(CandidateSet(study, EFFORTS["quick"], ["age", "sex"]).by_name) == {
        "logistic",
        "xgboost",
        "spline_logistic",
        "boosting",
        "stack",
    }


def test_the_papers_figures_are_of_discharge_and_the_headline_window():
    events = {(0, 30): 20, (7, 30): 10, (0, 90): 60}
    rows = [(*stratum, int(row < count)) for stratum, count in events.items() for row in range(100)]
    frame = pl.DataFrame(rows, [*STRATUM, "label"], orient="row")
    candidates = CandidateSet(STUDY, EFFORTS["quick"], ["age"])
    candidates.by_name = {"one": candidates.by_name["logistic"].model_copy(update={"group": "full"})}
    scores = {"test": {"one": np.repeat([0.2, 0.1, 0.6], 100)}}
    fitted = SimpleNamespace(
        candidates=candidates, rows={"test": Rows(frame)}, scores=scores, parameters={"one": {}}
    )
    found = paper_metrics(fitted)["paper_metrics"]
    assert found.select("event_rate", "mean_risk").row(0) == pytest.approx((0.2, 0.2))


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    readmit("simulate", folder, "--patients", 4000)
    write_files(folder, {"studies/one_window.toml": 'extends = "heart_failure_windows"\noutcome.days = 30'})
    return graph_of(folder)


@pytest.fixture(scope="module")
def steps(hospital):
    build(hospital.studies["heart_failure_windows"].report)
    return hospital.studies["heart_failure_windows"]


@pytest.mark.scenario
def test_the_comparison_agrees_with_scikit_learn(steps):
    table = pl.read_parquet(steps.model.output.folder / "results/landmarks.parquet").filter(
        split="cv", window_days=30
    )
    rows = Rows.read(steps.training.output.folder, "train").frame.select(
        "encounter_id", *STRATUM, OUTCOME_DAYS, "lace"
    )
    predictions = pl.read_parquet(steps.model.output.folder / "predictions.parquet").join(
        rows, ["encounter_id", *STRATUM]
    )
    predictions = predictions.filter(window_days=30)

    def ours(model, day, metric="auroc", has_gap=False):
        found = table.filter(
            pl.col("checkpoint_days").eq_missing(day), model=model, metric=metric, has_gap=has_gap
        )
        return pytest.approx(found["value"].item())

    def theirs(model, day, kept=True):
        return roc_auc_score(
            *predictions.filter(kept, model=model, checkpoint_days=day).select("label", "risk")
        )

    days, events = predictions.filter(model="adm").group_by("checkpoint_days").agg(pl.sum("label"))
    assert ours("bdam_minus_adm", 7) == theirs("bdam", 7) - theirs("adm", 7)
    assert ours("bdam", None) == np.average([theirs("bdam", day) for day in days], weights=events)
    assert ours("bdam", 7, has_gap=True) == theirs("bdam", 7, pl.col(OUTCOME_DAYS).fill_null(99) > 12)
    time_only = predictions.filter(model="time_only")
    assert ours("time_only", None, "brier") == brier_score_loss(time_only["label"], time_only["risk"])
    assert table.filter(model="time_only")["checkpoint_days"].to_list() == [None]
    labels, lace = time_only.filter(checkpoint_days=0).select("label", "lace")
    assert ours("lace_above_10", 0, "sensitivity") == recall_score(labels, lace > 10)


@pytest.mark.scenario
def test_a_checkpoint_with_few_events_has_no_figure(steps):
    table = pl.read_parquet(steps.model.output.folder / "results/landmarks.parquet").filter(split="test")
    events = Rows.read(steps.training.output.folder, "test").frame.group_by(STRATUM).agg(pl.sum("label"))
    assert events["label"].min() < 11
    assert set(table.select(STRATUM).drop_nulls().rows()) == set(
        events.filter(pl.col("label") >= 11).select(STRATUM).rows()
    )


@pytest.mark.scenario
def test_the_saved_model_scores_any_day_and_agrees_with_its_checkpoints(steps):
    with steps.cohort.output.connect() as database:
        features = features_on_day(database, steps.cohort.output, date(2024, 6, 30))
    risks = risks_on_any_day(RiskModel.load(steps.model.output.folder), features)
    assert set(risks["encounter_id"]) == set(features.filter(pl.col("checkpoint_days") < 90)["encounter_id"])
    assert risks["risk"].is_between(0, 1, closed="none").all()
    assert risks.select(pl.col("risk").diff().over("encounter_id").min()).item() >= 0

    held_out = pl.read_parquet(steps.model.output.folder / "predictions.parquet").filter(
        split="test", model=steps.model.summary["chosen"]
    )
    at_checkpoints = risks_on_any_day(
        RiskModel.load(steps.model.output.folder), pl.read_parquet(steps.features.output.file)
    )
    both = held_out.join(at_checkpoints, ["encounter_id", *STRATUM])
    assert both.height == held_out.height
    np.testing.assert_allclose(both["risk"], both["risk_right"], atol=1e-6)


@pytest.mark.scenario
def test_the_report_has_the_papers_figures(steps):
    page = (steps.report.folder / steps.report.page).read_text()
    section = page[page.index('id="post-discharge"') :]
    for words in (
        "AUROC by checkpoint",
        "AUROC by window",
        "Kaplan-Meier",
        "decrease in impurity",
        "Partial dependence",
    ):
        assert words in section
    assert section.count("<svg") >= 9
    assert "at most 30 or 90 days after leaving" in page
    for table in ("window_importances", "period_dependence"):
        assert set(
            pl.read_parquet(steps.model.output.folder / f"results/{table}.parquet")["window_days"]
        ) == {30, 90}


@pytest.mark.scenario
def test_the_report_shows_the_figure_that_decided_and_names_the_landmarks(steps):
    page, record = (steps.report.folder / steps.report.page).read_text(), steps.model.summary
    assert "<th>Deciding AUROC</th>" in page
    assert f'Deciding AUROC">{record["candidates"][record["chosen"]]["auroc"]:.3f}</td>' in page
    assert "at discharge and at landmarks 3, 7, 14" in page


@pytest.mark.scenario
def test_a_study_with_one_window_may_extend_it(hospital):
    report = build(hospital.studies["one_window"].report)
    assert report.summary["status"] == "ok"
    assert 'id="post-discharge"' not in (report.folder / report.page).read_text()


@pytest.mark.scenario
def test_the_report_fits_a_phone(steps):
    report = build(steps.report)
    assert_fit_a_phone(report.folder / report.page)
