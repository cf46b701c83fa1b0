"""The pediatric recipe on prepared tables: its search, its saved rule and its section of the report."""

import numpy as np
import polars as pl
import pytest
from imblearn.pipeline import Pipeline
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.estimators import CategoryEncoder, DamipClassifier, MedianImputer, SwarmSelector
from readmit_dag.papers.pediatric.group_accuracy import held_out_accuracy
from readmit_dag.papers.pediatric.site_rates import site_rates
from readmit_dag.settings.study_files import load_study
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.training.rows import Rows, read_frame
from tests.reports.reading import assert_fit_a_phone
from tests.support import build, graph_of, write_files
from tests.training.tables import TABLE, predictions, trained, visits

EXTENDS = 'extends = "pediatric_revisit_72h"\n'
ANSWERS = np.array(["no return", "return", "reserved"])


def result(steps, name):
    return read_frame(steps.model.output.folder / "results" / f"swarm_{name}.parquet")


def page(steps):
    return (build(steps.report).folder / steps.report.page).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its trained steps, and the progress that they showed."""
    random, count, shown = np.random.default_rng(1), 2400, []
    rows = visits(count, strength=1.6).with_columns(
        site=random.choice(["<b>big", "tiny"], count, p=[0.97, 0.03]),
        acuity=random.choice([1, 3, 4, 5], count, p=[0.04, 0.46, 0.25, 0.25]),
    )
    files = {"readmit.toml": 'effort = "quick"', "studies/own.toml": EXTENDS + TABLE}
    folder = write_files(tmp_path_factory.mktemp("swarm"), files | {"visits.csv": rows.write_csv()})
    steps = graph_of(folder, on_progress=shown.append).studies["own"]
    build(steps.model)
    return steps, shown


def test_the_search_is_repeated_in_each_fold_and_shows_its_progress(study):
    steps, shown = study
    for place in ("fold 1 of 3,", "fold 2 of 3,", "fold 3 of 3,", "model/own:", "by site,", "by acuity,"):
        assert any(f"{place} swarm [{'#' * 20}]" in doing for doing in shown)
    assert not any("big" in doing for doing in shown)
    assert not steps.model.summary["candidates"]["damip"]["is_searched"]


def test_each_site_and_acuity_with_enough_events_is_searched(study):
    searches = result(study[0], "searches")
    assert searches["search"].to_list() == ["all", "site <b>big", "acuity 3", "acuity 4–5"]
    assert all({"pulse", "visits"} <= set(factors) for factors in searches["factors"])


def test_the_saved_rule_gives_the_reported_accuracy_from_its_factors_alone(study):
    steps = study[0]
    rule, held_out = (
        SmallRule.load(steps.model.output.folder),
        Rows.read(steps.training.output.folder, "test"),
    )
    reported = result(steps, "searches").row(0, named=True)
    answers = np.array(rule.judge(held_out.frame.select(rule.features)))
    assert [factor.name for factor in rule.factors] == reported["factors"]
    for label, group in enumerate(["non_events", "events"]):
        assert (answers[held_out.labels == label] == ANSWERS[label]).mean() == reported[f"held_out_{group}"]


def test_seven_classifiers_are_compared_at_both_thresholds(study):
    rivals = result(study[0], "rivals")
    assert rivals["classifier"].n_unique() == 7
    matched = rivals.filter(threshold="matched")["held_out_events"]
    assert (matched - result(study[0], "searches")["held_out_events"][0]).abs().median() < 0.1
    assert rivals.filter(threshold="default", model="ranked_lda")["held_out_events"].item() < matched.min()


def test_a_site_has_its_own_rivals_and_its_own_accuracy_by_size(study):
    rivals = result(study[0], "site_rivals")
    assert rivals["search"].to_list() == ["site <b>big"] * 7
    assert rivals["auroc"].median() == pytest.approx(result(study[0], "searches")["auroc"][1], abs=0.05)
    assert "by size, site <b>big" in result(study[0], "subsets")["listing"]


def test_a_level_that_is_small_at_one_site_is_pooled_at_both():
    counts = {("a", 1): (40, 40), ("a", 2): (30, 30), ("a", 3): (60, 60), ("b", 1): (20, 20)}
    counts |= {("b", 2): (3, 20), ("b", 3): (50, 50)}
    rows = [
        (*key, label) for key, sizes in counts.items() for label in (1, 0) for _ in range(sizes[1 - label])
    ]
    frame = pl.DataFrame(rows, ["site", "acuity", "label"], orient="row").with_row_index("patient_id")
    found = site_rates(frame, load_study("pediatric_revisit_72h", {}))
    assert found.select("level", "site", "rows", "events").rows() == [
        ("3", "A", 120, 60),
        ("3", "B", 100, 50),
        ("1 and others", "A", 140, 70),
        ("1 and others", "B", 63, 23),
    ]


@pytest.mark.slow
def test_the_report_shows_the_search_and_keeps_text_as_text(study):
    html = page(study[0])
    assert "Searched on (optimistic)" in html
    assert "Site &lt;b&gt;big" in html
    assert "The rule reserves judgement on over half" not in html
    assert "ran out of time" not in html


@pytest.mark.parametrize(("alpha", "answers"), [(0.05, 3), (0.6, 2)])
def test_the_rule_equals_its_pipeline_for_every_kind_of_factor(tmp_path, alpha, answers):
    random, count = np.random.default_rng(0), 900
    y = random.integers(2, size=count)
    frame = pl.DataFrame(
        {
            "pulse": np.where(random.random(count) < 0.1 + 0.3 * y, np.nan, random.normal(y)),
            "complaint": [[None, "a", "b", "c"][each] for each in random.integers(3 + y)],
            "codes": [["x"] * int(each > 1) for each in random.integers(3 + 3 * y)],
        },
        nan_to_null=True,
    )
    pipeline = Pipeline(
        [
            ("median", MedianImputer()),
            ("rank", CategoryEncoder(max_one_hot=0, random_state=0)),
            ("standardise", StandardScaler()),
            ("swarm", SwarmSelector(min_features=4, n_iterations=1, random_state=0)),
            ("model", DamipClassifier(alpha=alpha)),
        ]
    ).fit(frame, y)
    SmallRule.of(pipeline, "return").save(tmp_path)
    rule = SmallRule.load(tmp_path)
    assert {factor.kind for factor in rule.factors} == {"number", "category", "item", "is_missing"}
    unseen = pl.DataFrame({"pulse": [None], "complaint": ["new"], "codes": [["new"]]}, schema=frame.schema)
    for rows in (frame, unseen, pl.DataFrame(dict.fromkeys(frame.columns, (None,)))):
        assert rule.judge(rows) == ANSWERS[pipeline[-1].assign(pipeline[:-1].transform(rows))].tolist()
    assert len(set(rule.judge(frame))) == answers
    with pytest.raises(ReadmitError, match="needs pulse"):
        rule.judge(frame.drop("pulse"))
    with pytest.raises(ReadmitError, match='needs numbers in "pulse"'):
        rule.judge(frame.with_columns(pulse=pl.lit("fast")))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        # How many events are called 0, 1 and reserved; then what is shown.
        ((20, 60, 20), {"held_out_events": 0.6, "held_out_overall": 0.7, "reserved": 0.1}),
        ((100, 0, 0), {"held_out_events": 0, "held_out_overall": 0.4, "reserved": 0}),
        ((95, 5, 0), {"held_out_events": None, "held_out_events_few": "right", "held_out_overall": None}),
        ((5, 95, 0), {"held_out_events": None, "held_out_events_few": "not right", "held_out_overall": None}),
        ((35, 60, 5), {"held_out_events": 0.6, "reserved": None}),
    ],
)
def test_no_rate_gives_away_a_small_count(events, expected):
    answers = np.repeat([0, 1, 0, 1, -1], [80, 20, *events])
    found = held_out_accuracy(np.repeat([0, 1], 100), answers)
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ('[damip]\nsolver = "program"', ReadmitError, "at most 1,000 rows"),
        ('[damip]\nsite = "wards"', ReadmitError, 'damip.site: no feature "wards"'),
        ("[damip]\nmax_factors = 11", SettingsError, "max_factors"),
        ('[candidates.own]\nselect = "swarm"\nmodel = "forest"', SettingsError, 'needs model = "damip"'),
    ],
)
def test_bad_settings_are_refused_before_the_search(tmp_path, settings, error, message):
    with pytest.raises(error, match=message):
        trained(tmp_path, visits(), EXTENDS + settings)


@pytest.mark.scenario
@pytest.mark.filterwarnings("ignore:The DAMIP program ran out of time")
def test_a_solver_out_of_time_and_a_mostly_reserved_rule_are_reported_as_that(tmp_path):
    settings = '[damip]\nsolver = "program"\ntime_limit = 1e-6\nalpha = 0.01'
    html = page(trained(tmp_path, visits(600), EXTENDS + settings))
    assert "The solver ran out of time" in html
    assert "The rule reserves judgement on over half" in html
    assert "No subset had over 70% accuracy" in html


@pytest.mark.acceptance
def test_on_noise_with_2000_complaints_the_rule_is_no_better_than_chance(tmp_path):
    """The commonest complaints have enough patients to be ranked."""
    random, count = np.random.default_rng(0), 15_000
    shares = 1 / np.arange(20, 2020)
    complaints = np.append(np.arange(2000), random.choice(2000, count - 2000, p=shares / shares.sum()))
    rows = visits(count, strength=0, intercept=-3).with_columns(
        *(pl.Series(f"noise_{number}", random.normal(size=count)) for number in range(30)),
        complaint=pl.Series([f"complaint {number}" for number in complaints]),
    )
    scored = predictions(trained(tmp_path, rows, EXTENDS)).filter(model="damip")
    for (split,), part in scored.group_by("split"):
        others, events = np.bincount(part["label"])
        found, error = roc_auc_score(part["label"], part["risk"]), np.sqrt((1 / others + 1 / events) / 12)
        print(f"{split}: AUROC {found:.3f}, standard error {error:.3f}")
        assert abs(found - 0.5) < 3 * error


@pytest.mark.slow
def test_the_report_fits_a_phone(study):
    report = build(study[0].report)
    assert_fit_a_phone(report.folder / report.page)
