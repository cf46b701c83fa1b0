"""Which model is in service."""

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
               SELECT model_id FROM results.worklist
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


def test_an_edit_that_changes_no_value_changes_nothing(project):
    readmit("models", project, "--study", "stays", "--pin", "1")
    readmit("run", project)
    before = {path for path in project.glob("output/state/**/*") if "definitions" not in path.parts}
    edits = {"readmit.toml": 'encoding = "utf-8"\n', "studies/stays.toml": "cohort.max_age = 150\n"}
    for name, line in edits.items():
        write_files(project, {name: (project / name).read_text() + line})
    readmit("run", project)
    after = {path for path in project.glob("output/state/**/*") if "definitions" not in path.parts}
    assert after == before
    assert published(project) == [("0001",)]


def test_a_model_stays_in_service_when_there_are_too_few_events_to_retrain_it(project):
    settings = (project / "readmit.toml").read_text()
    write_files(project, {"readmit.toml": settings.replace("as_of = 2024-12-31", "as_of = 2022-06-30")})
    steps = graph_of(project).studies["stays"]
    assert build(steps.worklist).summary["model_id"].startswith("0001")
    assert steps.training.plan.waits_for == "enough events"
