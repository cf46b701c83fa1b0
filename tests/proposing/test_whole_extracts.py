"""From `readmit init` to staged tables with nothing edited, on the simulated hospital in other shapes."""

import runpy
import shutil
import sqlite3

import pytest

from readmit_dag.simulation import simulate
from tests.proposing.hospitals import SHAPES, export, shaped
from tests.staging.extracts import rows
from tests.support import ROOT, build, graph_of, public_data, readmit

pytestmark = pytest.mark.slow

VISITS = "kind, strftime(started_at, '%x %H:%M'), strftime(ended_at, '%x %H:%M')"


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    simulate(folder, patients=60)
    return folder / "extract"


def fill_clarity(extract, folder, monkeypatch):
    monkeypatch.setenv("CLARITY_URL", url := f"sqlite:///{folder}/clarity.db")
    runpy.run_path(ROOT / "examples/clarity/fill.py")["fill"](extract, url)


def staged_tables(folder, *names):
    graph = graph_of(folder)
    return [build(graph.checked.staged[name]) for name in names]


def visits_with_principal_codes(folder):
    encounters, diagnoses = staged_tables(folder, "encounters", "diagnoses")
    principal = {id: code for id, code, rank in rows(diagnoses, "encounter_id, code, rank") if rank == "1"}
    found = rows(encounters, f"encounter_id, {VISITS}, planned AND kind <> 'emergency', disposition = 'died'")
    return sorted(((*rest, principal.get(id)) for id, *rest in found), key=str)


def true_visits(extract, where="true", coded="true"):
    query = f"""
        SELECT {VISITS}, (planned = 'true')::VARCHAR, (worded = 'Expired')::VARCHAR,
            if({coded}, replace(code, '.', ''), NULL)
        FROM visits LEFT JOIN (FROM codes WHERE line = 1) USING (encounter_id)
        WHERE {where} AND (ended_at < started_at) IS NOT true
    """
    with shaped(extract) as database:
        return sorted(database.sql(query).fetchall(), key=str)


@pytest.mark.scenario
@pytest.mark.parametrize(
    ("shape", "kinds", "measures", "deaths"),
    [
        ("one_file", "kind = 'inpatient'", {"sodium", "creatinine", "sbp", "dbp"}, "Date of Death"),
        ("two_systems", "true", {"heart_rate", "temperature", "sodium", "potassium", "Sodium, Urine"}, "DOD"),
        ("warehouse", "true", {"heart_rate", "sbp", "weight"}, "death_date"),
    ],
)
def test_each_visit_has_its_kind_times_and_principal_code(tmp_path, extract, shape, kinds, measures, deaths):
    printed = readmit("init", tmp_path, "--source", export(extract, shape, tmp_path / "exports"))
    assert visits_with_principal_codes(tmp_path) == true_visits(extract, kinds)
    (measurements,) = staged_tables(tmp_path, "measurements")
    assert {name for name, value in rows(measurements, "measure, value") if value} == measures
    assert measurements.summary["rejected"] == 0
    assert f'columns.death_at = "{deaths}"' in printed


@pytest.mark.scenario
def test_clarity_by_init_and_by_the_example_gives_the_hospitals_visits(tmp_path, extract, monkeypatch):
    fill_clarity(extract, tmp_path, monkeypatch)
    with sqlite3.connect(tmp_path / "clarity.db") as database:
        database.executescript("CREATE TABLE PATIENT_2 AS SELECT PAT_ID, 'Marked' AS PAT_NAME FROM PATIENT")
    assert "Marked" not in readmit("init", tmp_path / "ours", "--url-env", "CLARITY_URL")
    shutil.copytree(ROOT / "examples/clarity", tmp_path / "example")
    # An account has only the stay's codes.
    expected = true_visits(extract, coded="worded IS DISTINCT FROM 'Admit'")
    measured = []
    for folder in (tmp_path / "ours", tmp_path / "example"):
        found = visits_with_principal_codes(folder)
        assert [visit[::2] for visit in found if visit[0] != "observation"] == [
            visit[::2] for visit in expected if visit[0] != "observation"
        ]
        assert sorted(str(visit[-1]) for visit in found) == sorted(str(visit[-1]) for visit in expected)
        measured.append(
            rows(
                *staged_tables(folder, "measurements"), "encounter_id, measured_at::TIMESTAMP, measure, value"
            )
        )
    assert measured[0] == measured[1]
    assert {"sbp", "dbp", "temperature", "creatinine"} <= {row[2] for row in measured[0] if row[3]}


def test_de_synpuf_needs_no_sql_and_only_its_first_column_of_procedures_is_read(tmp_path):
    printed = readmit("init", tmp_path, "--source", public_data("de-synpuf"))
    assert [path.name for path in tmp_path.iterdir()] == ["readmit.toml"]
    source = graph_of(tmp_path).run.project.source
    assert source.procedures.columns["code"] == ("ICD9_PRCDR_CD_1",)
    assert source.diagnoses.columns["code"] == tuple(f"ICD9_DGNS_CD_{rank}" for rank in range(1, 11))
    assert "diagnoses, and not procedures: ICD9_PRCDR_CD_2" in printed


@pytest.mark.acceptance
@pytest.mark.parametrize("shape", [*SHAPES, "clarity", "de-synpuf"])
def test_from_init_to_a_report_with_nothing_edited(tmp_path, shape, monkeypatch):
    simulate(tmp_path, patients=1500)
    if shape == "clarity":
        fill_clarity(tmp_path / "extract", tmp_path, monkeypatch)
        source = ["--url-env", "CLARITY_URL"]
    else:
        exported = export(tmp_path / "extract", shape, tmp_path / "exports") if shape in SHAPES else None
        source = ["--source", exported or public_data(shape)]
    readmit("init", folder := tmp_path / "project", *source)
    (folder / "studies").mkdir()
    (folder / "studies/stays.toml").write_text('extends = "readmission_30d"\nrecipe = "yardsticks"\n')
    readmit("run", folder, "--study", "stays", "--effort", "quick")
    assert "AUROC" in next((folder / "output").glob("*/reports/stays.html")).read_text()
