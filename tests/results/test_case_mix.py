"""What expected events may and may not depend on, and whether the limits hold."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from readmit_dag.results.adjusted_rates import ratios
from readmit_dag.results.case_mix import can_fit, expected_risks
from tests.results.stays import fitted, invented_stays, is_outside

YEAR = pl.col("month").dt.year()


@pytest.fixture(scope="module")
def stays():
    return invented_stays(8000)


def test_the_worse_unit_is_found_and_the_one_with_sicker_patients_is_not():
    stays, chance = fitted(invented_stays(8000, extra=lambda patient, day: 0.5 * (patient % 7 == 0)))
    is_sick = (pl.col("age") > 75) & (pl.col("comorbidities").list.len() > 0)
    worse = ratios(stays, chance, key=pl.col("patient_id") % 7 == 0).row(1, named=True)
    sicker = ratios(stays, chance, key=is_sick).row(1, named=True)
    assert worse["low"] > 1.1
    assert sicker["observed"] / sicker["stays"] > 1.5 * stays["label"].mean()
    assert sicker["low"] < 1 < sicker["high"]


def test_with_no_true_difference_one_unit_in_twenty_is_outside_the_limits():
    found = {"by patient": [], "by diagnosis": []}
    for seed in range(4):
        (stays, chance), random = fitted(invented_stays(seed=seed, frailty=1.5)), np.random.default_rng(seed)
        patients, categories = stays["patient_id"].to_numpy(), stays["category"].cast(int).to_numpy()
        for _ in range(50):
            units = random.integers(12, size=4000)[patients]
            mostly_own = np.where((random.random(4000) < 0.7)[patients], categories, units)
            for name, drawn in zip(found, (units, mostly_own), strict=True):
                found[name].append(ratios(stays, chance, unit=pl.Series(drawn)))
    for tables in found.values():
        assert is_outside(pl.concat(tables)).mean() == pytest.approx(0.05, abs=0.02)


def test_a_stays_own_outcome_and_its_patients_others_do_not_set_its_expected_risk(stays):
    stays = stays.head(2000)
    is_own = pl.col("patient_id") == stays["patient_id"].mode().min()
    flipped = stays.with_columns(label=pl.when(is_own).then(1 - pl.col("label")).otherwise("label"))
    odds = [risks / (1 - risks) for risks in map(expected_risks, (stays, flipped))]
    in_fold = (stays["fold"] == stays.filter(is_own)["fold"][0]).to_numpy()
    # Only the shift that makes all risks add up to all events has moved.
    assert np.ptp(np.log(odds[0] / odds[1])[in_fold]) < 0.005
    assert np.ptp(np.log(odds[0] / odds[1])[~in_fold]) > 0.05


def test_short_histories_make_no_trend(stays):
    fit, chance = fitted(stays)
    assert fit["risk"].sum() == pytest.approx(fit["label"].sum())
    first_months = {"key": pl.col("month") >= date(2023, 3, 1)}
    assert not is_outside(ratios(fit, chance, **first_months)).any()
    as_if_whole, _ = fitted(stays.with_columns(history_days=365))
    early = [each.filter(~first_months["key"])["risk"].mean() for each in (fit, as_if_whole)]
    assert early[0] > 1.1 * early[1]


def test_a_true_change_in_one_diagnosis_is_not_absorbed(stays):
    lost = (YEAR == 2024) & (pl.col("category") == "11") & (pl.col("patient_id") % 2 == 0)
    changed, chance = fitted(stays.with_columns(label=pl.when(lost).then(0).otherwise("label")))
    years = ratios(changed, chance, category=pl.col("category"), year=YEAR).filter(category="11")
    assert years["low"][0] > 1 > years["high"][1]


def test_a_site_without_codes_is_not_excused_by_that_nor_blamed_for_it(stays):
    is_uncoded = pl.col("patient_id") % 3 == 0

    def uncoded_site(stays):
        stays = stays.with_columns(
            category=pl.when(~is_uncoded).then("category"),
            comorbidities=pl.when(is_uncoded)
            .then(pl.col("comorbidities").list.head(0))
            .otherwise("comorbidities"),
        )
        return ratios(*fitted(stays), key=is_uncoded).row(1, named=True)

    with_codes = ratios(*fitted(stays), key=is_uncoded)["ratio"][1]
    assert uncoded_site(stays)["ratio"] == pytest.approx(with_codes, abs=0.02)
    assert uncoded_site(invented_stays(extra=lambda patient, day: 0.5 * (patient % 3 == 0)))["low"] > 1.05


def test_it_takes_twenty_patients_with_an_event_whatever_else_is_missing(stays):
    with_event = stays.filter(label=1).unique("patient_id", keep="first", maintain_order=True)
    bare = {"category": pl.lit(None, pl.String), "comorbidities": pl.col("comorbidities").list.head(0)}
    few, enough = (pl.concat([with_event.head(n), stays.filter(label=0).head(99)]) for n in (19, 20))
    assert (can_fit(few), can_fit(enough)) == (False, True)
    assert fitted(enough.with_columns(**bare))[0]["risk"].sum() == pytest.approx(20)
