"""The risks during a stay, at discharge and before coding hold in another simulated hospital."""

import pytest

from readmit_dag.training.risk_model import RiskModel
from tests.support import build, graph_of, readmit, write_files

pytestmark = pytest.mark.acceptance

STUDY = 'extends = "readmission_30d"\nrecipe = "yardsticks"'
TRAINED_ON, JUDGED_ON = 40_000, 60_000


def hospital(folder, patients, seed):
    readmit("simulate", folder, "--patients", patients, "--seed", seed)
    settings = 'studies = ["stays"]\n' + (folder / "readmit.toml").read_text()
    return graph_of(write_files(folder, {"readmit.toml": settings, "studies/stays.toml": STUDY})).studies[
        "stays"
    ]


def scored(trained, other):
    model = RiskModel.load(build(trained.in_service).output.folder)
    features = build(other.features).output
    with features.cohort.connect() as database:
        rows = database.frame(f"FROM ({features.model_rows()}) WHERE label IS NOT NULL")
    return rows.with_columns(risk=model.risks(rows))


def test_the_mean_risk_is_within_a_tenth_of_the_observed_rate(tmp_path):
    trained, other = hospital(tmp_path / "one", TRAINED_ON, 7), hospital(tmp_path / "other", JUDGED_ON, 8)
    mornings = scored(trained.mornings, other.mornings)
    moments = {f"day {day}": mornings.filter(stay_day=day) for day in (1, 3, 7)}
    moments |= {
        "at discharge": scored(trained, other),
        "without codes": scored(trained.uncoded, other.uncoded),
    }
    ratios, errors = {}, {}
    for moment, rows in moments.items():
        events = rows["label"].sum()
        ratios[moment], errors[moment] = (
            rows["risk"].sum() / events,
            ((1 - events / rows.height) / events) ** 0.5,
        )
        print(
            f"\nSimulated, {moment}: {rows.height:,} rows, {events:,} events, "
            f"mean risk over rate {ratios[moment]:.3f} (standard error {errors[moment]:.3f})"
        )
    # Big enough to tell: a tenth is over two standard errors.
    assert max(errors.values()) < 0.05
    assert ratios == pytest.approx(dict.fromkeys(moments, 1), abs=0.1)
