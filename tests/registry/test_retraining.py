"""The model in service changes only when retraining is due."""

import html
import json
import shutil
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from readmit_dag.storage.manifests import write_manifest
from tests.support import build, graph_of, readmit, warehouse, write_files

pytestmark = pytest.mark.slow


def models(project):
    return sorted(path.name for path in (project / "output/state/models/stays").iterdir())


def why_due(project, **run_options):
    steps = graph_of(project, **run_options).studies["stays"]
    build(steps.features)
    return steps.training.plan.because or None


def change_payers(project, one_in):
    path = project / "extract/encounters.csv"
    rows = pl.read_csv(path, infer_schema=False)
    is_changed = pl.col("encounter_id").rank("dense") % one_in == 0
    rows.with_columns(payer=pl.when(is_changed).then(pl.lit("new")).otherwise("payer")).write_csv(path)


@pytest.mark.scenario
def test_a_few_changed_rows_are_published_with_the_same_model(project):
    before = models(project)
    change_payers(project, one_in=100)
    readmit("run", project)
    assert warehouse(project, "SELECT count(*) > 0 FROM features.stays WHERE payer = 'new'") == [(True,)]
    assert warehouse(project, "SELECT model_id FROM results.provenance WHERE study = 'stays'") == [(*before,)]
    assert models(project) == before


def test_retraining_is_due_when_many_training_rows_have_changed(project):
    change_payers(project, one_in=10)
    assert why_due(project) == "over 5% of its training rows had changed or gone"


@pytest.mark.scenario
def test_a_warning_about_a_feed_is_on_the_list_and_delays_retraining_until_it_is_accepted(project):
    settings, before = (project / "readmit.toml").read_text(), models(project)
    # Without as_of, the extract is years behind the clock.
    write_files(project, {"readmit.toml": settings.replace("as_of = 2024-12-31\n", "")})
    change_payers(project, one_in=10)
    assert "waits for the warning about its feeds to end" in readmit("run", project)
    assert models(project) == before
    (alert,) = graph_of(project).feeds.alerts()
    assert warehouse(project, f"SELECT DISTINCT contains(cautions, $${alert}$$) FROM results.worklist") == [
        (True,)
    ]
    for name in ("index.html", "worklist.csv"):
        assert alert in html.unescape((project / "output/current/worklist" / name).read_text())
    assert "has a new model" in readmit("run", project, "--accept")


def test_retraining_is_due_with_age_effort_or_a_changed_study_but_not_a_new_title(project):
    assert why_due(project, now=datetime.now(UTC) + timedelta(days=29)) is None
    assert why_due(project, now=datetime.now(UTC) + timedelta(days=31)) == "the model was over 30 days old"
    study, settings = (project / "studies/stays.toml").read_text(), (project / "readmit.toml").read_text()
    write_files(project, {"studies/stays.toml": study + 'title = "Another"'})
    assert why_due(project) is None
    write_files(project, {"readmit.toml": settings.replace("quick", "standard")})
    assert why_due(project) == "the effort changed"
    write_files(project, {"studies/stays.toml": study + "outcome.days = 7"})
    assert "the study" in why_due(project)


@pytest.mark.scenario
def test_retrain_adds_a_model_with_the_same_figures_and_keeps_the_old_one(project):
    figures = "FROM results.metrics ORDER BY ALL"
    (first,), before = models(project), warehouse(project, figures)
    assert "because retraining was asked for" in readmit("run", project, "--retrain")
    assert [name[:4] for name in models(project)] == ["0001", "0002"]
    assert first in models(project)
    assert warehouse(project, figures) == before


@pytest.mark.scenario
def test_the_state_folder_alone_brings_back_the_model_and_its_figures(project):
    figures = "FROM results.metrics ORDER BY ALL"
    model, before = models(project), warehouse(project, figures)
    for path in (project / "output").iterdir():
        if path.name != "state":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    readmit("run", project)
    assert (models(project), warehouse(project, figures)) == (model, before)


@pytest.mark.scenario
@pytest.mark.parametrize(("shift", "expected_models"), [(0.0, 1), (0.01, 2)])
def test_after_an_upgrade_a_model_is_refitted_only_if_its_risks_changed(project, shift, expected_models):
    folder = project / "output/state/models/stays" / models(project)[0]
    record = json.loads((folder / "summary.json").read_text())
    (folder / "summary.json").write_text(json.dumps(record | {"software": {"xgboost": "1.0"}}))
    probes = pl.read_parquet(folder / "probes.parquet")
    probes.with_columns(pl.col("__risk") + shift).write_parquet(folder / "probes.parquet")
    write_manifest(folder)
    printed = readmit("run", project)
    assert len(models(project)) == expected_models
    assert ("because an upgrade changed" in printed) == (expected_models == 2)
    assert len(list((project / "output/state/training_sets/stays").iterdir())) == 1


def test_state_is_stamped_and_a_later_format_is_refused(project):
    assert json.loads((project / "output/state/format.json").read_text()) == {"version": 2}
    write_files(project, {"output/state/format.json": '{"version": 99}'})
    assert "has format 99" in readmit("run", project, status=1)
