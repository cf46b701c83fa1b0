"""A list that is not tonight's says so in every form, and names nobody who should not be called."""

import csv
import io
import json
import shutil
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.serving.servers import client_of
from tests.support import readmit, warehouse, write_files

pytestmark = pytest.mark.slow


def served(project):
    """The page, and the rows of the CSV and of the API."""
    client = client_of(project)
    rows = csv.DictReader(io.StringIO(client.get("/worklist/worklist.csv").content.decode("utf-8-sig")))
    return (
        client.get("/worklist/index.html?status=all").text,
        list(rows),
        client.get("/api/studies/stays/worklist").json(),
    )


def listed(project):
    return [
        patient for (patient,) in warehouse(project, "SELECT patient_id FROM results.worklist ORDER BY rank")
    ]


@pytest.mark.scenario
@pytest.mark.parametrize("why", ["failed", "kept"])
def test_an_old_list_loses_those_who_have_since_died_come_back_or_been_deleted(project, why):
    died, returned, admitted, deleted, *others = listed(project)
    patients = pl.read_csv(project / "extract/patients.csv", infer_schema=False).unique("patient_id")
    patients.filter(pl.col("patient_id").is_in([died, deleted])).with_columns(
        death_at=pl.when(patient_id=died).then(pl.lit("2024-12-31 23:00")),
        deleted=pl.col("patient_id") == deleted,
    ).write_csv(project / "extract/patients_2.csv")
    stays = f"""encounter_id,patient_id,kind,started_at,ended_at,disposition,planned
        x1,{returned},inpatient,2024-12-31 22:00,2024-12-31 23:00,home,false
        x2,{admitted},inpatient,2024-12-31 22:00,,,true
    """
    write_files(project, {"extract/encounters_2.csv": "\n".join(map(str.strip, stays.splitlines()))})
    if why == "failed":
        with (project / "studies/stays.toml").open("a") as study:
            study.write('feature_sets.own = ["absent"]\n')
        readmit("run", project, status=1)
    else:
        readmit("run", project, "--study", "rare")

    assert listed(project) == others
    marks = (
        "SELECT DISTINCT is_stale, cautions LIKE '%not refreshed%', min(rank) OVER () FROM results.worklist"
    )
    assert warehouse(project, marks) == [(True, True, 1)]
    page, in_csv, in_api = served(project)
    assert "not refreshed" in page
    assert died not in page
    for rows in (
        in_csv,
        in_api,
        list(csv.DictReader((project / "output/current/worklist/worklist.csv").open())),
    ):
        assert [row["patient_id"] for row in rows] == others
        assert {(str(row["is_stale"]), "not refreshed" in row["cautions"]) for row in rows} == {
            ("True", True)
        }


def test_the_server_says_when_the_last_run_failed_until_one_publishes(project):
    def says_so():
        page, in_csv, in_api = served(project)
        row = in_api[0]
        (answer,) = {"last run failed" in text for text in (page, in_csv[0]["cautions"], row["cautions"])} | {
            row["is_stale"]
        }
        return answer

    assert not says_so()
    whole = (project / "extract/encounters.csv").read_bytes()
    write_files(project, {"extract/encounters.csv": "encounter_id\n"})
    readmit("run", project, status=1)
    assert says_so()
    write_files(project, {"extract/encounters.csv": whole})
    readmit("run", project)
    assert not says_so()
    # This fails before any step begins.
    shutil.rmtree(project / "output/dagster")
    (project / "output/dagster").touch()
    readmit("run", project, status=1)
    assert says_so()


def test_the_server_says_when_the_list_has_grown_old(project):
    for hours, is_old in ((47, False), (49, True)):
        at = datetime.now(UTC) - timedelta(hours=hours)
        write_files(project, {"output/last_run.json": json.dumps(["published", at.isoformat()])})
        page, in_csv, in_api = served(project)
        texts = (page, in_csv[0]["cautions"], in_api[0]["cautions"])
        assert {in_api[0]["is_stale"], *("This list is old" in text for text in texts)} == {is_old}
    settings = (project / "readmit.toml").read_text()
    write_files(project, {"readmit.toml": settings.replace("as_of = 2024-12-31\n", "")})
    assert "This list is out of date" in served(project)[0]
