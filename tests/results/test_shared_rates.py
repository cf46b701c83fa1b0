"""No count of 1 to 10 follows from the shared rates."""

from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from readmit_dag.evaluation.disclosure import is_small
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.adjusted_rates import adjusted_rates
from readmit_dag.results.crude_rates import rates_by_month
from readmit_dag.results.shared_rates import shared_rates
from readmit_dag.settings.study_files import load_study
from tests.results.stays import fitted, invented_stays

WORDS = Vocabulary(load_study("readmission_30d", {}))


@pytest.fixture(scope="module")
def hospital():
    return fitted(invented_stays(1500))


def in_turn(stays, **sizes):
    """The first rows have the first level, and so on. The rest have the last."""
    levels = [level for level, size in sizes.items() for _ in range(size)]
    return pl.Series(levels + levels[-1:] * (stays.height - len(levels)))


def levels_of(table, by):
    return dict(table.filter(by=by).select("level", "stays").rows())


def test_a_small_unit_is_pooled_with_one_that_covers_for_it_but_is_whole_in_the_warehouse(hospital):
    stays, chance = hospital
    stays = stays.with_columns(unit=in_turn(stays, tiny=4, east=200, west=400, north=1))
    assert levels_of(shared_rates(stays, chance, True, WORDS), "unit") == {
        "East and others": 204,
        "West": 400,
        "North": stays.height - 604,
    }
    whole = adjusted_rates(stays, chance, True).filter(pl.col("period").is_null())
    assert levels_of(whole, "unit")["tiny"] == 4
    assert set(whole["by"]) == {"all", "unit", "condition"}


def test_a_service_less_its_large_unit_does_not_give_away_its_small_one(hospital):
    stays, chance = hospital
    stays = stays.with_columns(
        unit=in_turn(stays, tiny=4, east=400, west=200, south=300, north=1),
        service=in_turn(stays, heart=404, lung=200, bone=300, other=1),
    )
    table = shared_rates(stays, chance, True, WORDS)
    assert levels_of(table, "unit")["East"] == 400
    # With Lung, Heart is East and the pool of units, and so tells nothing new.
    assert levels_of(table, "service") == {"Heart and others": 604, "Bone": 300, "Other": stays.height - 904}


def test_shifted_dates_have_no_periods(hospital):
    assert adjusted_rates(*hospital, False)["period"].is_null().all()
    assert shared_rates(*hospital, False, WORDS)["first_month"].is_null().all()


def derivable_counts(stays, table):
    """Every month or condition's month, and every two, whose sum a reader can solve for. Slow but plain."""
    atoms = (
        stays.group_by("month", "condition").agg(rows=pl.len(), events=pl.col("label").sum()).sort(pl.all())
    )
    known = [
        atoms["month"].is_between(row["first_month"], row["last_month"]).to_numpy()
        & (row.get("by") != "condition" or atoms["condition"].eq_missing(row["level"]).to_numpy())
        for row in [*table.drop_nulls("first_month").to_dicts(), *rates_by_month(stays).to_dicts()]
    ]
    basis = np.array([*known, np.ones(atoms.height)], float)
    unknown = np.eye(atoms.height) - np.linalg.pinv(basis) @ basis
    months = [(atoms["month"] == month).to_numpy() for month in atoms["month"].unique()]
    parts = [*np.eye(atoms.height, dtype=bool), *months, *(one & ~other for one in known for other in known)]
    for part in [*parts, *(one | other for one, other in combinations(months, 2))]:
        if np.abs(unknown @ part).max() < 1e-8:
            rows, events = atoms.filter(part).select("rows", "events").sum().row(0)
            yield from (events, rows - events)


@pytest.mark.parametrize(("seed", "shares"), enumerate([(0.3, 0.1), (0.9, 0.05), (0.97, 0.02), (0.02, 0.5)]))
def test_periods_and_conditions_give_nothing_away_beside_the_monthly_rates(seed, shares):
    stays, chance = fitted(invented_stays(700, seed))
    drawn = np.random.default_rng(seed).choice(["a", "b", ""], stays.height, p=[*shares, 1 - sum(shares)])
    stays = stays.with_columns(condition=pl.Series(drawn).replace("", None))
    table = shared_rates(stays, chance, True, WORDS)
    counts = list(derivable_counts(stays, table))
    assert len(counts) > 20
    assert not any(map(is_small, counts))
    assert table.filter(by="all").drop_nulls("first_month")["stays"].sum() == stays.height


def test_with_enough_events_the_periods_are_quarters():
    stays, chance = fitted(invented_stays(4000))
    stays = stays.with_columns(condition=pl.when(pl.col("patient_id") % 2 == 0).then(pl.lit("even")))
    periods = shared_rates(stays, chance, True, WORDS).drop_nulls("first_month")
    quarters = [(date(year, m, 1), date(year, m + 2, 1)) for year in (2023, 2024) for m in (1, 4, 7, 10)]
    for level in ("all", "even"):
        assert periods.filter(level=level).select("first_month", "last_month").rows() == quarters
