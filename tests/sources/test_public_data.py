"""Public data sets load, with the counts of their raw files."""

import csv
import gzip
import json

import pytest

from readmit_dag.database import parquet
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import load_project
from tests.cohorts.reading import CMS
from tests.staging.extracts import account, select, stage
from tests.support import build, example, graph_of, public_data, readmit

pytestmark = pytest.mark.slow


def raw(folder, pattern):
    for path in sorted(folder.glob(pattern + ".gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            yield from map(json.loads, file) if ".ndjson" in path.name else csv.DictReader(file)


@pytest.mark.parametrize(
    ("name", "source_format", "patients", "encounters", "deleted", "after_death"),
    [
        ("synthea-csv", "synthea", "patients.csv", "encounters.csv", 11, 0),
        ("synthea-fhir", "fhir", "Patient.*.ndjson", "Encounter.*.ndjson", 0, 3),
        ("synthea-omop", "omop", "PERSON.csv", "VISIT_OCCURRENCE.csv", 0, 0),
        ("mimic-iv-demo", "mimic-iv", "hosp/patients.csv", "*/[ae]d[ms]*.csv", 0, 0),
        ("mimic-iv-demo-fhir", "fhir", "MimicPatient.ndjson", "MimicEncounter*.ndjson", 140, 0),
        ("mimic-iv-demo-omop", "omop", "person.csv", "visit_occurrence.csv", 0, 0),
    ],
)
def test_a_format_is_recognised_and_loads(
    tmp_path, name, source_format, patients, encounters, deleted, after_death
):
    """Synthea files death certificates as visits, and MIMIC on FHIR its 140 ICU stays as parts of stays."""
    data = public_data(name)
    assert f'format = "{source_format}"' in readmit("init", tmp_path, "--source", data)
    if name.startswith("mimic"):
        settings = tmp_path / "readmit.toml"
        settings.write_text(settings.read_text().replace("[source]", '[source]\ndates = "shifted"'))
    staged = stage(tmp_path, "encounters")
    assert account(staged.referenced[0]) == (len(list(raw(data, patients))), 0, 0, 0)
    assert account(staged) == (
        len(list(raw(data, encounters))) - deleted - after_death,
        0,
        deleted,
        after_death,
    )


def test_de_synpuf_gives_heart_failure_and_hip_fracture_cohorts(tmp_path):
    graph, data = graph_of(example("de-synpuf", tmp_path)), public_data("de-synpuf")
    claims = [claim for claim in raw(data, "*Inpatient*") if claim["SEGMENT"] == "1"]
    for study, prefixes in {
        "heart_failure_30d": ("428", "402", "404"),
        "hip_fracture_windows": ("820", "73314"),
    }.items():
        cohort = build(graph.studies[study].cohort)
        with_code = {
            claim["DESYNPUF_ID"]
            for claim in claims
            if any(claim[f"ICD9_DGNS_CD_{rank}"].startswith(prefixes) for rank in range(1, 11))
        }
        found = {
            patient for (patient,) in select(cohort, f"SELECT patient_id FROM {parquet(cohort.output.file)}")
        }
        assert found <= with_code
        assert len(found) > 0.7 * len(with_code)
        assert cohort.summary["events"] > 0
    people = {row["DESYNPUF_ID"] for row in raw(data, "*Beneficiary*")}
    assert account(graph.checked.staged["patients"]) == (len(people), 0, 0, 0)
    assert account(graph.checked.staged["encounters"]) == (len(claims), 0, 0, 0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mimic-iv-demo", [(85, 14), (3, 0), (5, 0), (3, 0), (1, 0)]),
        ("de-synpuf", [(4268, 328), (129, 17), (250, 15), (307, 26), (199, 13)]),
    ],
)
def test_the_cohorts_modelled_on_cms_keep_their_rows_and_events(tmp_path, name, expected):
    graph = Graph(Run(load_project(example(name, tmp_path), studies=CMS)))
    summaries = [build(graph.studies[study].cohort).summary for study in CMS]
    assert [(summary["rows"], summary["events"]) for summary in summaries] == expected


def episodes_and_labels(folder, named):
    graph, found = graph_of(folder), {}
    for study in ("heart_failure_30d", "ed_revisit_72h", "triage_admission", "heart_failure_windows"):
        cohort = build(graph.studies[study].cohort)
        labels = f"SELECT encounter_id, predicted_at::VARCHAR, label FROM {parquet(cohort.output.file)}"
        found[study] = sorted((named(name), *rest) for name, *rest in select(cohort, labels))
    episodes = parquet(cohort.episodes.folder / "episodes.parquet")
    columns = "encounter_id, kind, started_at::VARCHAR, ended_at::VARCHAR, disposition, planned"
    listed = select(cohort, f"SELECT {columns} FROM {episodes}")
    return found | {"episodes": sorted((named(name), *rest) for name, *rest in listed)}


@pytest.mark.scenario
def test_mimic_as_csv_and_as_fhir_gives_the_same_episodes_and_labels(tmp_path):
    """The data forces one difference: FHIR gives OBSERVATION ADMIT the class and priority of the other
    observation stays, so its 45 stays cannot be told to be inpatient. The CSV's are relabelled to match."""
    as_csv, as_fhir = example("mimic-iv-demo", tmp_path), example("mimic-iv-demo-fhir", tmp_path)
    data = public_data("mimic-iv-demo")
    (as_csv / "data").unlink()
    (as_csv / "data").mkdir()
    for name in (
        "hosp/patients",
        "hosp/admissions",
        "hosp/diagnoses_icd",
        "ed/edstays",
        "ed/triage",
        "ed/diagnosis",
    ):
        text = gzip.decompress((data / f"{name}.csv.gz").read_bytes()).decode()
        assert text.count("OBSERVATION ADMIT") == (45 if name == "hosp/admissions" else 0)
        relabelled = text.replace("OBSERVATION ADMIT", "EU OBSERVATION")
        (as_csv / "data" / f"{name.partition('/')[2]}.csv").write_text(relabelled)
    settings = as_csv / "readmit.toml"
    settings.write_text('timezone = "America/New_York"\n' + settings.read_text())
    numbers = {each["id"]: each["identifier"][0]["value"] for each in raw(as_fhir / "data", "*Encounter*")}
    expected, found = episodes_and_labels(as_csv, str), episodes_and_labels(as_fhir, numbers.get)
    assert [name for name, listed in expected.items() if not listed] == []
    assert found == expected
