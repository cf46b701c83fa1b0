"""Which model is in service."""

import re

import pytest

from tests.support import build, graph_of, readmit, warehouse, write_files

pytestmark = pytest.mark.slow


def in_service(project):
    return build(graph_of(project).studies["stays"].in_service).newest.training.reviewer.registry.service()


def retrained(project):
    return build(graph_of(project, retrain={"stays"}).studies["stays"].model).output.folder


def published(project):
    return warehouse(
        project,
        """SELECT DISTINCT left(model_id, 4) FROM (
               SELECT model_id FROM results.worklist WHERE NOT is_provisional
               UNION ALL SELECT model_id FROM results.provenance WHERE study = 'stays'
           )""",
    )


def test_a_new_model_takes_over_and_one_can_go_back_pin_and_unpin(project):
    retrained(project)
    assert in_service(project).model.startswith("0002")
    assert "pinned" in readmit("models", project, "--study", "stays", "--back")
    assert "keeps the model 0001" in readmit("run", project, "--retrain")
    assert published(project) == [("0001",)]
    readmit("models", project, "--study", "stays", "--unpin")
    assert in_service(project).model.startswith("0003")
    readmit("models", project, "--study", "stays", "--pin", "2")
    assert in_service(project).model.startswith("0002")
    assert 'no model "9"' in readmit("models", project, "--study", "stays", "--pin", "9", status=2)


def test_a_model_is_never_fed_features_that_changed_meaning(project):
    readmit("models", project, "--study", "stays", "--pin", "1")
    study = (project / "studies/stays.toml").read_text()
    write_files(project, {"studies/stays.toml": study + 'features.families = ["demographics"]\n'})
    assert "is pinned, but its features have since changed meaning" in readmit("run", project, status=1)
    assert "was not refreshed" in (project / "output/current/worklist/index.html").read_text()
    readmit("models", project, "--study", "stays", "--unpin")
    assert "changed meaning" in in_service(project).why
    assert in_service(project).model.startswith("0002")


@pytest.mark.scenario
def test_an_edit_that_changes_no_value_changes_nothing_though_rows_were_corrected_before_it(tiny):
    def after_a_run():
        readmit("run", tiny, "--study", "stays")
        assert warehouse(tiny, "SELECT model_id[:4] FROM results.provenance WHERE study = 'stays'") == [
            ("0001",)
        ]
        return {path for path in tiny.glob("output/state/*/stays/**/*") if "definitions" not in path.parts}

    # The pinned model reads `sex`, which is corrected for a tenth of its patients.
    patients = tiny / "extract/patients.csv"
    patients.write_text(re.sub(r"^(p\d*[05],.*),F$", r"\1,M", patients.read_text(), flags=re.MULTILINE))
    before = after_a_run()
    write_files(
        tiny, {f"mapping/{name}.sql": f"FROM {name}" for name in ("patients", "encounters", "diagnoses")}
    )
    mapped = 'encoding = "utf-8"\nformat = "sql"\nsql = "mapping"\n'
    for name, lines in {"readmit.toml": mapped, "studies/stays.toml": "cohort.max_age = 150\n"}.items():
        write_files(tiny, {name: (tiny / name).read_text() + lines})
    assert after_a_run() == before
    write_files(tiny, {"mapping/views/unused.sql": "-- A comment.\nFROM patients"})
    assert after_a_run() == before


@pytest.mark.scenario
def test_a_model_stays_in_service_when_there_are_too_few_events_to_retrain_it(project):
    settings = (project / "readmit.toml").read_text()
    write_files(project, {"readmit.toml": settings.replace("as_of = 2024-12-31", "as_of = 2022-06-30")})
    steps = graph_of(project).studies["stays"]
    assert build(steps.worklist).summary["model_id"].startswith("0001")
    assert steps.training.plan.waits_for == "enough events"
