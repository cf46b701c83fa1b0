"""The first screen, from the figures of invented predictions."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.reports.flagging import flagging_section
from readmit_dag.reports.results import Results
from readmit_dag.reports.verdict import verdict
from readmit_dag.results.companion_tables import UNCODED
from readmit_dag.results.metric_tables import curve_tables, metric_table, subgroup_tables


@pytest.fixture
def findings(tmp_path):
    def find(
        count=4000,
        model=lambda odds, noise: odds,
        rule=lambda odds, noise: odds + 2 * noise,
        seed=1,
        **tables,
    ):
        random = np.random.default_rng(seed)
        odds, noise = random.normal(-1.5, 1, count), random.normal(size=count)
        labels = (random.random(count) < expit(odds)).astype(int)
        rows = pl.DataFrame(
            {"patient_id": range(count), "encounter_id": range(count), "label": labels, "split": "test"}
        )
        rows = rows.with_columns(window_days=pl.lit(None, pl.Int32), checkpoint_days=pl.lit(None, pl.Int32))
        predictions = pl.concat(
            rows.with_columns(model=pl.lit(name), risk=expit(score(odds, noise)), is_flagged=odds > -1)
            for name, score in {"own": model, "rule": rule}.items()
        )
        study = {"status": "ok", "model": "own", "rule": "LACE", "row_noun": "stays", "event_noun": "returns"}
        study |= {
            "labelled": count,
            "labelled_patients": count,
            "events": labels.sum(),
            "is_validation": False,
            "has_real_dates": True,
            "train_events_needed": 50,
            "test_events_needed": 11,
        }
        study |= {"window_days": None, "likely_leaks": None, "is_simulated": False} | tables.pop("study", {})
        sites = rows.select("encounter_id", Site=np.where(np.arange(count) < count / 10, "East", "West"))
        subgroups, by_site = subgroup_tables(predictions.filter(model="own"), sites, 100, seed=0)
        tables |= curve_tables(predictions, "own", None) | {
            "metrics": pl.concat([metric_table(predictions, "own", None, 100, seed=0), by_site]),
            "subgroups": subgroups,
            "studies": study,
        }
        for name, table in tables.items():
            pl.DataFrame(table).write_parquet(tmp_path / f"{name}.parquet")
        results = Results(tmp_path)
        by_risk = {
            name: each["label"]
            for (name,), each in predictions.sort("risk", descending=True).group_by("model")
        }
        return verdict(results), results, by_risk

    return find


def latest(auroc):
    return {"over_time": {"value": [None, auroc], "low": [None, auroc - 0.05], "high": [None, auroc + 0.05]}}


def test_a_sound_model_gets_no_caution_and_each_top_tenth_is_counted_rightly(findings):
    found, _, by_risk = findings(sample_size={"rows": 900, "rows_needed": 2500}, stability={"risk_gap": 0.05})
    own, rule = (f"{by_risk[name][:400].sum() / by_risk[name].sum():.0%}" for name in ("own", "rule"))
    assert (found.advice, found.cautions) == ("Use it", [])
    assert f"top 10% of stays by the model, and you reach {own} of the returns" in found.reach
    assert f"the simple rule would reach about {rule}" in found.reach
    assert "lead is more than chance" in found.reason.text


def test_with_few_events_the_rules_reach_has_bounds_that_hold_and_say_something(findings):
    forms = set()
    for seed in range(25):
        found, _, by_risk = findings(count=180, rule=lambda odds, noise: odds + noise / 2, seed=seed)
        if not (said := re.search(r"top (\d+)% .* rule would reach (?!about)(.*?), and", found.reach)):
            continue
        reached = 100 * by_risk["rule"][: round(1.8 * int(said[1]))].sum() / by_risk["rule"].sum()
        form, bounds = re.sub(r"\d+%", "N", said[2]), list(map(int, re.findall(r"\d+", said[2])))
        low, high = {"at most N": [0, *bounds], "at least N": [*bounds, 100]}.get(form, bounds)
        assert low <= round(reached) <= high
        assert 100 not in bounds
        forms.add(form)
    assert "at least N" in forms


@pytest.mark.parametrize(
    ("case", "caution", "words"),
    [
        ({"model": lambda odds, noise: odds + 1}, "Poorly calibrated", "too high overall"),
        ({"model": lambda odds, noise: odds - 1}, "Poorly calibrated", "too low overall"),
        ({"model": lambda odds, noise: 2 * odds + 1.1}, "Poorly calibrated", "too extreme"),
        ({"count": 150}, "Rests on too few events", "could be anywhere from"),
        ({"stability": {"risk_gap": 0.15}}, "Rests on too few events", "15.0 points apart"),
        (latest(0.6), "Weaker over time", "0.60"),
        (
            {"model": lambda odds, noise: np.r_[noise[:400] / 2 - 1.5, odds[400:]]},
            "Fails in a group",
            "“Site: East”",
        ),
    ],
)
def test_each_weakness_is_said_plainly(findings, case, caution, words):
    found, *_ = findings(**case)
    assert (found.advice, found.cautions) == ("Use it", [caution])
    assert words in found.in_short


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"model": lambda odds, noise: noise - 1.5}, "No better than chance"),
        (latest(0.52), "Fails on the latest months"),
        ({"study": {"likely_leaks": "Bed booked"}}, "Likely leak"),
        ({"study": {"is_model_simulated": True}}, "Trained on simulated data"),
    ],
)
def test_a_model_that_is_not_to_be_used_comes_with_no_advice(findings, case, reason):
    found, results, _ = findings(**case)
    assert found.cautions[:2] == [found.advice, reason] == ["Do not use it yet", reason]
    assert (found.reach, flagging_section(results, found.ranker)) == ("", None)
    assert (
        "not flagged" if reason == "No better than chance" else "still ranked by the model"
    ) in found.cautions[-1]


def test_chance_seldom_makes_true_risks_look_poorly_calibrated(findings):
    cautions = [findings(count=360, seed=seed)[0].cautions for seed in range(20)]
    assert [each for each in cautions if "Poorly calibrated" in each] == []


def test_risks_that_may_be_a_little_off_are_said_to_be_without_a_caution(findings):
    found, *_ = findings(model=lambda odds, noise: odds - 0.25)
    assert found.cautions == []
    assert "The risks may be too low overall" in found.in_short


def test_where_the_rule_stands_in_the_cautions_are_not_of_the_unused_model(findings):
    found, *_ = findings(
        model=lambda odds, noise: noise,
        rule=lambda odds, noise: odds,
        study={"skill": "rule"},
        moments={"moment": [UNCODED]},
        stability={"risk_gap": 0.4},
    )
    assert found.cautions == [
        "The model is no better than chance, so the simple rule stands in",
        "Coded stays are ranked by the simple rule",
    ]


@pytest.mark.parametrize(("events", "words"), [(44, "at least 63 of each"), (74, "one side falls short")])
def test_the_events_that_a_model_needs_are_never_fewer_than_a_study_without_one_has(findings, events, words):
    found, *_ = findings(count=300, study={"status": "too_few_events", "events": events})
    assert words in found.reason.text


def test_where_the_model_loses_to_its_rule_the_advice_and_the_slider_are_the_rules(findings):
    months = {"first_month": [date(2024, 1, 1)], "last_month": [date(2024, 4, 1)], "rows": [2000]}
    found, results, by_risk = findings(
        model=lambda odds, noise: odds + noise, rule=lambda odds, noise: odds, monthly_rates=months
    )
    section, caught = flagging_section(results, found.ranker), by_risk["rule"][:400].sum()
    step = section["steps"][section["usual"]]
    assert found.advice == "Use the simple rule instead"
    assert f"by the simple rule, and you reach {step['reached']}" in found.reach
    assert (step["caught"], step["calls_a_month"]) == (str(caught), "50")
    assert step["reached_a_month"] == f"{caught / 8:.0f}"
