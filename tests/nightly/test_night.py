"""`readmit night`: the lists of a whole run, and a whole run when one is due."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from readmit_dag.pipeline.night import RecentFeaturesStep
from readmit_dag.pipeline.step import Run
from readmit_dag.pipeline.warehouse import write_warehouse
from readmit_dag.serving.look_up import look_up
from readmit_dag.serving.published import Published
from readmit_dag.settings.project import load_project
from tests.dag.host import materialize, materialized, small_project
from tests.nightly.twins import Twins, warnings_in
from tests.support import build, graph_of, query, readmit, warehouse, write_files

pytestmark = pytest.mark.slow
WITH_COMPANIONS = """
extends = "readmission_30d"
recipe = "yardsticks"
candidates.xgboost = { model = "logistic", competes = false }
feature_sets.rule = ["sex"]
outcome.days = [30]
features = { families = ["demographics", "earlier_use"], checkpoints = [7] }
"""
# A stay that comes late, and is then corrected.
LATE = """\
encounter_id,patient_id,kind,started_at,ended_at,disposition,planned,updated_at
late,p7,inpatient,2024-12-18 10:00,{},home,false,{}
"""


def edit(project, name, old, new):
    text = (project / name).read_text()
    assert old in text
    (project / name).write_text(text.replace(old, new))


@pytest.mark.scenario
def test_nights_give_what_runs_give_and_say_what_they_kept(tiny):
    write_files(tiny, {"studies/windows.toml": WITH_COMPANIONS})
    twins, studies = Twins(tiny), ["stays", "windows"]
    report = (tiny / "output/current/reports/stays.html").read_bytes()

    edit(tiny, "readmit.toml", "2024-12-30", "2024-12-31")
    write_files(
        tiny,
        {
            "extract/encounters_2024-12-31.csv": LATE.format("2024-12-22 10:00", "2024-12-31"),
            "extract/diagnoses_2024-12-31.csv": "patient_id,encounter_id,code,rank\np7,late,I50.9,1\n",
        },
    )
    deleted = twins.merge_and_delete(date(2024, 12, 31))
    by_night, by_run = twins.run_both()
    assert "Reports are as of the whole run" in by_night
    assert warnings_in(by_night) == warnings_in(by_run)
    twins.assert_same(studies)
    for table in ("worklist WHERE encounter_id = 'late'", "inpatients", "drift"):
        assert warehouse(tiny, f"FROM results.{table}")
    assert not warehouse(tiny, f"FROM results.predictions WHERE patient_id = '{deleted}'")

    # The next is the schedule's. The late stay leaves the list, so only the look-up has its features.
    edit(tiny, "readmit.toml", "2024-12-31", "2025-01-02")
    corrected = LATE.format("2024-12-21 10:00", "2025-01-02").replace("home", "hospice")
    write_files(tiny, {"extract/encounters_2025-01-02.csv": corrected})
    twins.copy_files()
    assets = materialized(materialize(tiny, night=True))
    assert {"worklist/stays", "monitoring/stays", "report/table", "release"} <= assets
    assert not {"features/stays", "report/stays"} & assets
    readmit("run", twins.by_run)
    twins.assert_same(studies)
    ours, theirs = (look_up(Published(load_project(each)), "stays", "late") for each in (tiny, twins.by_run))
    assert (ours.is_listed, ours.values) == (False, theirs.values)

    assert (tiny / "output/current/reports/stays.html").read_bytes() == report
    index = (tiny / "output/current/reports/index.html").read_text()
    assert "The report is from data up to 31 December 2024 at 00:00" in index
    ends = "SELECT table_name, (extract_ends_at AT TIME ZONE 'UTC')::DATE::VARCHAR FROM results.freshness"
    tables = warehouse(tiny, "SELECT table_schema || '.' || table_name FROM information_schema.tables")
    assert {name for name, _ in warehouse(tiny, ends)} == {name for (name,) in tables}
    found = dict(warehouse(tiny, f"{ends} WHERE coalesce(study = 'stays', true)"))
    assert {found[name] for name in ("features.stays", "results.metrics")} == {"2024-12-31"}
    assert {found[name] for name in ("cohorts.stays", "results.worklist", "staged.patients")} == {
        "2025-01-03"
    }

    # With nothing new, no run is launched.
    idle = (
        "from readmit_dag.cli.main import app; import sys; app(standalone_mode=False); print([*sys.modules])"
    )
    printed = subprocess.check_output([sys.executable, "-c", idle, "night", tiny], text=True)
    assert "Nothing has changed" in printed
    assert "'dagster'" not in printed

    # A bad night stops both alike.
    (tiny / "extract/diagnoses.csv").unlink()
    by_night, by_run = twins.run_both(status=1)
    assert by_night.splitlines()[-2:] == by_run.splitlines()[-2:]


def test_what_follows_a_night_keeps_its_lists_and_loses_a_deleted_patient(tiny):
    def without(table, start):
        rows = (tiny / f"extract/{table}.csv").read_text().splitlines(keepends=True)
        write_files(tiny, {f"extract/{table}.csv": "".join(row for row in rows if not row.startswith(start))})

    # The export drops a patient's rows on one night, and says that they are deleted only later.
    without("encounters", "e0_")
    without("diagnoses", "p0,")
    readmit("night", tiny)
    theirs = "FROM features.stays WHERE encounter_id ^@ 'e0_'"
    assert warehouse(tiny, theirs)

    # As when a night's last op is re-executed.
    assert materialize(tiny, "release", night=True).success
    assert warehouse(tiny, "SELECT DISTINCT is_stale FROM results.worklist") == [(False,)]

    write_files(tiny, {"extract/patients_2025.csv": "patient_id,birth_date,sex,deleted\np0,,,true\n"})
    assert "Reports are as of the whole run" in readmit("night", tiny)
    assert not warehouse(tiny, theirs)


def test_a_kept_table_may_lack_a_column_that_another_study_has_tonight(tmp_path):
    run, whole = (
        Run(load_project(small_project(tmp_path, "one"))),
        {"extract": "old", "files": ["results/notes.parquet"]},
    )
    studies = {"kept": {"whole_run": whole}, "new": {}}
    for name, row in {"kept": {"note": "a"}, "new": {"note": "b", "topic": "c"}}.items():
        studies[name] |= {"origin": {"extract": "new"}, "headline": None, "status": "ok"}
        (tmp_path / f"studies/{name}/results").mkdir(parents=True)
        pl.DataFrame(row).write_parquet(tmp_path / f"studies/{name}/results/notes.parquet")
    write_warehouse(run, None, studies, None, tmp_path)
    assert query("FROM results.notes ORDER BY ALL", tmp_path / "warehouse.duckdb") == [
        ("a", None),
        ("b", "c"),
    ]


def test_a_nights_features_are_the_latest_rows_of_a_whole_runs(project):
    steps = graph_of(project).studies["stays"]
    recent = pl.read_parquet(build(RecentFeaturesStep(steps.cohort)).output.file)
    whole = pl.read_parquet(steps.features.output.file)
    assert 0 < recent.height < whole.height / 10
    assert recent.equals(whole.join(recent, "encounter_id", "semi", maintain_order="left"))


def planned(project, days_later=0):
    graph = graph_of(project, is_night=True, now=datetime.now(UTC) + timedelta(days_later))
    list(graph.materialize(graph.intake))
    graph.plan_night()
    return graph.night_plan.why_whole or graph.night_plan.spared


def test_a_night_is_whole_when_a_run_is_due(tiny):
    assert planned(tiny) == []
    edit(tiny, "readmit.toml", "2024-12-30", "2024-12-31")
    assert planned(tiny, days_later=6) == ["stays", "windows"]
    assert planned(tiny, days_later=8) == "the last one is over 7 days old"
    edit(tiny, "readmit.toml", "retrain_after_days = 36500", "retrain_after_days = 1")
    assert planned(tiny, days_later=2) == "retraining is due"
    edit(tiny, "readmit.toml", "retrain_after_days = 1", "retrain_after_days = 36500\nworkers = 1")

    (tiny / "output/current/studies/windows/features.parquet").unlink()
    assert planned(tiny) == ["stays"]
    edit(tiny, "studies/stays.toml", ', "lace"', "")
    assert planned(tiny) == "the settings have changed"
    edit(tiny, "studies/stays.toml", '"diagnoses"', '"diagnoses", "lace"')
    readmit("models", tiny, "--study", "stays", "--pin", 2)
    assert planned(tiny) == []
