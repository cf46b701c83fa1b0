from datetime import date

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.nonparametric import rank_compare_2indep
from statsmodels.stats.proportion import proportion_confint, proportions_chisquare

from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.characteristics import completeness, table_one, table_one_by_split
from readmit_dag.results.crude_rates import rates_by_month, rates_by_site
from readmit_dag.results.leaks import single_features
from readmit_dag.results.pooling import pooled_counts
from readmit_dag.settings.study import Wording
from readmit_dag.settings.study_files import load_study
from tests.training.tables import visits

STUDY = load_study("heart_failure_30d", {})
WORDS = Vocabulary(STUDY)
ROWS = visits().select(
    "pulse", "visits", "ward", "noise", patient_id="patient", label=pl.col("returned").cast(int)
)


def counted(name, **levels):
    """Rows of one patient each, from every level's events and non-events."""
    lines = [
        (level, label)
        for level, counts in levels.items()
        for label, count in zip((1, 0), counts, strict=True)
        for _ in range(count)
    ]
    return pl.DataFrame(lines, [name, "label"], orient="row").with_row_index("patient_id")


def test_a_number_in_table_one():
    (line,) = table_one(ROWS, ["noise"], WORDS).to_dicts()
    with_event, without = (ROWS.filter(label=label)["noise"].to_numpy() for label in (1, 0))
    assert [line[f"{name}_with"] for name in ("q1", "median", "q3")] == pytest.approx(
        np.percentile(with_event, [25, 50, 75])
    )
    assert line["median_without"] == pytest.approx(np.median(without))
    spread = np.sqrt((np.var(with_event, ddof=1) + np.var(without, ddof=1)) / 2)
    assert line["standardised_difference"] == pytest.approx((with_event.mean() - without.mean()) / spread)
    # Brunner and Munzel's test is the rank-sum test's twin where the spreads are equal.
    assert line["p_value"] == pytest.approx(rank_compare_2indep(with_event, without).pvalue, abs=0.02)


def test_a_category_in_table_one():
    table = table_one(counted("ward", east=(30, 80), west=(20, 120)), ["ward"], WORDS)
    assert table.select("level", "rows", "events").rows() == [("West", 140, 20), ("East", 110, 30)]
    # 60% against 40% is 0.2 / sqrt(0.24).
    assert table["standardised_difference"].to_list() == pytest.approx([-0.408, 0.408], abs=0.001)
    assert table["p_value"][0] == pytest.approx(proportions_chisquare([30, 20], [110, 140])[1])


def test_a_rare_level_is_pooled_with_one_that_covers_for_it():
    rows = counted("sex", female=(40, 200), male=(30, 150), other=(1, 2))
    table = table_one(rows, ["sex"], WORDS)
    assert table.select("level", "rows", "events").rows() == [
        ("Female", 240, 40),
        ("Male and others", 183, 31),
    ]


def test_table_one_leaves_out_what_only_a_few_have():
    rows = counted("level", any=(50, 200)).with_columns(
        flag=pl.col("patient_id") % 40 == 0,
        count=(pl.col("patient_id") % 40 == 0) * 3,
        items=pl.when(pl.col("patient_id") % 40 == 0).then(["rare"]).otherwise([]),
    )
    assert table_one(rows, ["flag", "count", "items"], WORDS).is_empty()


def test_a_name_that_one_frequent_patient_gave_is_never_shown():
    rows = counted("level", north=(40, 200), bedside=(20, 30))
    rows = rows.with_columns(patient_id=pl.when(level="bedside").then(9999).otherwise("patient_id"))
    assert rates_by_site(rows)["site"].to_list() == ["north", "All others"]


def test_a_month_with_few_events_joins_its_neighbour():
    rows = counted("month", **{"2024-01-01": (20, 80), "2024-02-01": (4, 96), "2024-03-01": (16, 84)})
    rates = rates_by_month(rows.with_columns(pl.col("month").str.to_date()))
    assert rates.select("first_month", "last_month", "rows", "events").rows() == [
        (date(2024, 1, 1), date(2024, 1, 1), 100, 20),
        (date(2024, 2, 1), date(2024, 3, 1), 200, 20),
    ]
    assert rates.select("low", "high").row(1) == pytest.approx(proportion_confint(20, 200, method="wilson"))


def test_missing_and_outlying_values_are_counted():
    values = [*range(1, 100), 250, *[None] * 20]
    rows = pl.DataFrame({"patient_id": range(120), "value": values, "visits": [0, 1, 1, 9] * 30})
    assert completeness(rows, ["value", "visits"], WORDS).select(
        "missing", "outlying", "high_fence"
    ).rows() == [
        (20, 1, 149.5),
        (0, None, None),
    ]


def test_a_leak_is_found_in_any_kind_of_column_and_an_id_is_none():
    label, noise = pl.col("label"), pl.col("noise")
    leaks = {
        "number": label * 4 + noise,
        "recorded": pl.when(label == 1).then(noise),
        "word": pl.when((label == 1) | (noise > 2)).then(pl.lit("ward")).otherwise(pl.lit("home")),
        "items": pl.when(label == 1).then(["a", "bed"]).otherwise(["a"]),
    }
    rows = ROWS.with_columns(**leaks, id=pl.int_range(pl.len()).cast(str))
    found = single_features(rows, [*leaks, "id", "pulse", "ward", "noise"], WORDS)
    assert found.filter("is_likely_leak")["feature"].to_list() == list(leaks)
    assert found.filter(feature="id")["auroc"][0] == 0.5


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("sbp_first", "Systolic pressure, first (mmHg)"),
        ("emergency_visits_365d", "Emergency visits in the past year"),
        ("has_renal", "Kidney disease"),
        ("sodium_last_is_missing", "Sodium, last (mmol/L): not recorded"),
        ("diagnosis_codes=icd10:I50", "Diagnoses in the past two years: Heart failure (I50)"),
        ("disposition=home_health", "Where to: With a nurse"),
    ],
)
def test_columns_in_words(column, words):
    own = Wording(
        features={"disposition": "Where to"}, values={"disposition": {"HOME_HEALTH": "With a nurse"}}
    )
    assert Vocabulary(STUDY.model_copy(update={"wording": own})).column(column) == words


@pytest.mark.parametrize(
    ("small", "pool"),
    [
        (["65 to 79", "80 or over"], "65 or over"),
        (["Under 5", "5 to 11", "80 or over"], "Under 12, and 80 or over"),
        (["Other", "Other", "Other", "Other", "Asian"], "Other"),
    ],
)
def test_a_pool_is_named_for_what_it_holds(small, pool):
    levels = ["40 to 64"] * 100 + small * 8
    rows = pl.DataFrame({"level": levels, "patient_id": range(len(levels)), "label": 0})
    assert set(pooled_counts(rows, 6)["level"]) == {"40 to 64", pool}


def test_table_one_by_split_names_no_level_that_table_one_pools():
    # The 30 in the west have 3 events, so Table 1 pools them with the south, though their splits are large.
    ward = ["north"] * 200 + ["south"] * 100 + ["west"] * 30
    labels = [number % 4 == 0 for number in range(300)] + [True] * 3 + [False] * 27
    rows = pl.DataFrame(
        {"ward": ward, "patient_id": range(330), "label": labels, "split": ["train", "test"] * 165}
    )
    found = table_one_by_split(rows.cast({"label": int}), ["ward"], WORDS)
    assert found.select("level", "held_out", "share_training").rows() == [
        ("North", 100, pytest.approx(100 / 165)),
        ("South and others", 65, pytest.approx(65 / 165)),
    ]
