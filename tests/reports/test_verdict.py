"""The first screen, from the figures of invented predictions."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from readmit_dag.reports.results import Results
from readmit_dag.reports.verdict import verdict
from readmit_dag.results.metric_tables import curve_tables, metric_table


@pytest.fixture
def findings(tmp_path):
    def find(count=4000, model=lambda odds, noise: odds, rule=lambda odds, noise: odds + 2 * noise, **tables):
        random = np.random.default_rng(1)
        odds, noise = random.normal(-1.5, 1, count), random.normal(size=count)
        labels = (random.random(count) < expit(odds)).astype(int)
        rows = pl.DataFrame({"patient_id": range(count), "label": labels, "split": "test"})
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
        }
        tables |= curve_tables(predictions, "own", None) | {
            "metrics": metric_table(predictions, "own", None, 100, seed=0),
            "studies": study | {"window_days": None, "likely_leaks": None},
        }
        for name, table in tables.items():
            pl.DataFrame(table).write_parquet(tmp_path / f"{name}.parquet")
        found = verdict(Results(tmp_path))
        cautions = [finding.lead for finding in found if finding.is_caution]
        return cautions, " ".join(finding.text for finding in found), labels[np.argsort(-odds)]

    return find


def test_a_sound_model_gets_no_caution_and_its_top_tenth_is_counted_rightly(findings):
    cautions, text, by_risk = findings()
    assert cautions == []
    assert f"top 10% of stays, and you reach {by_risk[:400].sum() / by_risk.sum():.0%} of the returns" in text
    assert "lead is more than chance" in text


@pytest.mark.parametrize(
    ("case", "caution", "words"),
    [
        (
            {"rule": lambda odds, noise: odds + noise / 50},
            "No better than the simple rule",
            "could be chance",
        ),
        ({"model": lambda odds, noise: odds + 1}, "Poorly calibrated", "too high overall"),
        ({"model": lambda odds, noise: odds - 1}, "Poorly calibrated", "too low overall"),
        ({"model": lambda odds, noise: 2 * odds + 1.1}, "Poorly calibrated", "too extreme"),
        ({"count": 300}, "Rests on too few events", "a firm judgement takes 100"),
        (
            {"sample_size": {"rows": 900, "rows_needed": 2500, "parameters": 30}},
            "Rests on too few events",
            "30 parameters call for 2,500",
        ),
        (
            {"over_time": {"value": [None, 0.6], "low": [None, 0.55], "high": [None, 0.65]}},
            "Weaker over time",
            "0.60",
        ),
    ],
)
def test_each_weakness_is_said_plainly(findings, case, caution, words):
    cautions, text, _ = findings(**case)
    assert cautions == [caution]
    assert words in text


def test_a_model_of_noise_is_no_better_than_chance(findings):
    cautions, text, _ = findings(model=lambda odds, noise: noise - 1.5)
    assert {"No better than chance", "No better than the simple rule"} <= set(cautions)
    assert "The rule ranks them better" in text
