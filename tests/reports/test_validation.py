import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from readmit_dag.sources.extract import SIMULATED_MARK
from tests.reports.reading import assert_fit_a_phone, verdict_on
from tests.support import readmit, warehouse

pytestmark = pytest.mark.slow
RISKS = "SELECT encounter_id, risk FROM results.predictions WHERE is_chosen AND split = 'test'"


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def report(project):
    return (project / "output/validation/reports/own.html").read_text()


def test_a_model_is_judged_elsewhere_without_refitting(reported, tmp_path, write_table_project):
    other, before = write_table_project(tmp_path, seed=1, intercept=-0.8), files(reported)
    assert "output/validation/reports/index.html" in readmit("validate", reported, other)
    labels, risks = zip(
        *warehouse(other, "SELECT label, risk FROM results.predictions", "validation"), strict=True
    )
    assert len(labels) == 3000
    assert warehouse(other, "SELECT auroc FROM results.studies", "validation") == [
        (pytest.approx(roc_auc_score(labels, risks)),)
    ]
    # The outcome is commoner here, which a refitted model would have learned.
    assert "too low overall" in report(other)
    assert "Not independent" not in report(other)
    assert "not that rule" not in report(other)
    # It learned from simulated rows, and these are not marked so.
    assert verdict_on(other / "output/validation/reports/own.html") == "Do not use it yet"
    assert files(reported) == before
    assert not (other / "output/current").exists()
    assert not (other / "output/state").exists()


@pytest.mark.scenario
def test_a_model_that_holds_elsewhere_is_advised_on_pages_that_fit_a_phone(
    reported, tmp_path, write_table_project
):
    other = write_table_project(tmp_path, seed=2, count=1000)
    (other / SIMULATED_MARK).touch()
    readmit("validate", reported, other)
    assert verdict_on(other / "output/validation/reports/own.html") == "Use it"
    assert_fit_a_phone(*other.glob("output/validation/reports/*.html"))


def test_on_its_own_data_a_model_gives_the_same_risks_and_a_warning(project):
    readmit("validate", project, project)
    again = dict(warehouse(project, RISKS, "validation"))
    held_out = dict(warehouse(project, RISKS))
    assert {name: again[name] for name in held_out} == pytest.approx(held_out)
    assert "Not independent data" in report(project)
    assert "Trained on simulated data" in report(project)


def test_what_stops_a_validation_is_named(reported, tmp_path, write_table_project):
    lacking = write_table_project(
        tmp_path / "a", change=lambda rows: rows.drop("pulse").with_columns(visits=pl.lit("x"))
    )
    printed = readmit("validate", reported, lacking, status=1)
    assert '"pulse" as DOUBLE, and here it is missing' in printed
    assert '"visits" as DOUBLE, and here it is VARCHAR' in printed
    assert "has no saved model" in readmit("validate", lacking, reported, status=2)
    assert 'no model for "owm"' in readmit("validate", reported, lacking, "--study", "owm", status=2)
    few = write_table_project(tmp_path / "b", count=40)
    readmit("validate", reported, few)
    assert "Too few events to judge the model" in report(few)
