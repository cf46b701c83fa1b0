"""The funnel on the simulated hospital, where it is known which unit is worse."""

import shutil

import numpy as np
import polars as pl
import pytest

from readmit_dag.evaluation.ratios import limits
from readmit_dag.results.adjusted_rates import ratios, read_stays
from readmit_dag.simulation import AS_OF, DEMO_PATIENTS, SICKER_UNIT, TIMEZONE, WORSE_UNIT, simulate
from tests.results.stays import fitted, is_outside
from tests.support import build, graph_of, write_project

pytestmark = pytest.mark.acceptance

SETTINGS = f'timezone = "{TIMEZONE}"\nas_of = {AS_OF:%Y-%m-%d}\nstudies = ["own"]\n'
# With few features, the big tables are not read.
STUDY = 'extends = "readmission_30d"\nfeatures.families = ["demographics"]\nfeature_sets.rule = ["age"]\n'


def hospital(folder, seed, equal_care):
    simulate(folder, patients=DEMO_PATIENTS, seed=seed, equal_care=equal_care)
    steps = graph_of(write_project(folder, SETTINGS, studies={"own": STUDY})).studies["own"]
    stays = read_stays(build(steps.cohort).output)
    shutil.rmtree(folder)
    return fitted(stays)


def without_first_year(stays):
    """Simulated patients begin with no past, so risk truly rises at first. A real extract cuts one off."""
    later = stays.filter(pl.col("history_days") >= 365)
    return fitted(later.with_columns(pl.col("history_days") - 365))


def test_the_funnel_finds_the_worse_unit_and_not_the_sicker_one(tmp_path):
    worse, sicker = [], []
    for seed in range(5):
        stays, chance = hospital(tmp_path / str(seed), seed, equal_care=False)
        units = ratios(stays, chance, unit=pl.col("unit"))
        units = units.with_columns(
            is_clear=units["ratio"] > limits(units["precision"].to_numpy(), 0.998)[1],
            crude=pl.col("observed") / pl.col("stays") / stays["label"].mean(),
        )
        worse.append(units.filter(unit=WORSE_UNIT))
        sicker.append(units.filter(unit=SICKER_UNIT))
    worse, sicker = pl.concat(worse), pl.concat(sicker)
    for name, found in (("worse", worse), ("sicker", sicker)):
        print(
            f"The {name} unit (simulated): crude ratio {found['crude'].mean():.2f}, adjusted "
            f"{found['ratio'].mean():.2f}, above the 95% limits {(found['low'] > 1).sum()} and the 99.8% "
            f"limits {found['is_clear'].sum()} times in {found.height}"
        )
    assert (worse["low"] > 1).all()
    assert sicker["crude"].mean() > 1.3
    assert (sicker["low"] > 1).sum() <= 1
    assert not sicker["is_clear"].any()


def test_with_equal_care_about_one_unit_in_twenty_is_outside_the_limits(tmp_path):
    found = {"units": [], "quarters": [], "units drawn at random": []}
    for seed in range(100, 112):
        stays, chance = hospital(tmp_path / str(seed), seed, equal_care=True)
        found["units"].append(ratios(stays, chance, key=pl.col("unit")))
        found["quarters"].append(ratios(*without_first_year(stays), key=pl.col("month").dt.truncate("1q")))
        patients, random = stays["patient_id"].rank("dense").to_numpy(), np.random.default_rng(seed)
        for _ in range(20):
            drawn = pl.Series(random.integers(20, size=patients.max() + 1)[patients])
            found["units drawn at random"].append(ratios(stays, chance, key=drawn))
    outside = {name: is_outside(pl.concat(tables)) for name, tables in found.items()}
    for name, each in outside.items():
        print(f"Equal care (simulated): {each.mean():.1%} of {len(each):,} {name} are outside the 95% limits")
    assert 0.025 <= outside["units"].mean() <= 0.08
    assert outside["quarters"].mean() <= 0.11
    assert 0.04 <= outside["units drawn at random"].mean() <= 0.06
