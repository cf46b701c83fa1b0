"""`readmit init` and `readmit check`, as an engineer with a folder of exports uses them."""

import tomllib

import pytest

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import load_project
from readmit_dag.tables import TABLES
from tests.staging.extracts import project
from tests.support import readmit, warehouse, write_files


def lines(header, template, count):
    return header + "\n" + "".join(template.format(number) + "\n" for number in range(count))


EXPORTS = {
    "Demographics.csv": lines("PAT_ID;MRN;DOB;Gender", "p{0};m{0};1950-01-01;F", 24),
    "adt_2024-03.csv": lines(
        "CSN,PAT_ID,Patient Class,Admit Time,Discharge Time,Discharge Disposition",
        "a{0},p{0},IP,03/01/2024 10:00,03/04/2024 10:00,Home or Self Care\n"
        "b{0},p{0},ED,04/01/2024 10:00,04/01/2024 15:00,Code 99",
        12,
    )
    + "c,p1,Secret,04/02/2024 10:00,,\n",
    "encounter_dx.csv": lines("PAT_ID,CSN,ICD10_Code", "p{0},a{0},I50.9", 12) + "p1,a1,Sore\n",
    "wards.csv": "ward\n",
}


def test_init_proposes_a_mapping_lists_what_is_open_and_never_overwrites(tmp_path):
    write_files(tmp_path / "exports", EXPORTS)
    printed = readmit("init", tmp_path / "project", "--source", tmp_path / "exports")
    written = (tmp_path / "project" / "readmit.toml").read_text()
    source = tomllib.loads(written)["source"]
    assert source["path"] == "../exports"
    assert source["diagnoses"]["columns"] == {
        "patient_id": "PAT_ID",
        "encounter_id": "CSN",
        "code": "ICD10_Code",
    }
    assert source["encounters"]["file"] == "adt_*.csv"
    assert source["encounters"]["values"] == {
        "kind": {"inpatient": ["IP"], "emergency": ["ED"]},
    }
    for open_point in (
        "not read: MRN",
        '"Code 99" (12 rows)',
        "day-first or month-first",
        "wards.csv",
        "timezone",
    ):
        assert open_point in printed.partition("Not settled")[2]
    assert "Secret" not in printed + written
    assert "never overwritten" in readmit("init", tmp_path / "project", "--source", tmp_path, status=2)
    assert [path.read_text() for path in (tmp_path / "project").iterdir()] == [written]


@pytest.mark.scenario
def test_check_tells_what_was_recognised_and_which_studies_are_supported(tmp_path):
    write_files(tmp_path / "exports", EXPORTS)
    readmit("init", tmp_path, "--source", tmp_path / "exports")
    settings = tmp_path / "readmit.toml"
    settings.write_text(settings.read_text().replace("# date_order", "date_order"))
    printed = readmit("check", tmp_path)
    assert "Not read: wards.csv." in printed
    assert set(warehouse(tmp_path, "FROM quality.recognised", "preview")) == {
        ("encounters", "dispositions", 24, 12),
        ("diagnoses", "codes of ICD-9, ICD-10 or SNOMED", 13, 12),
        ("diagnoses", "links to an encounter", 13, 13),
    }
    missing = dict(
        warehouse(tmp_path, "SELECT study, missing FROM quality.support WHERE NOT is_supported", "preview")
    )
    assert not missing.keys() & {"heart_failure_30d", "heart_failure_windows"}
    assert "diagnoses.code" in missing["hip_fracture_windows"]
    assert "Age under 18" in missing["pediatric_revisit_72h"]
    assert "encounters.acuity" in missing["triage_admission"]
    assert missing["hip_fracture_windows"] in printed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('format = "fihr"', r'readmit\.toml: source\.format: Input should be .* Did you mean "fhir"'),
        ('encoding = "ansii"', r'source\.encoding: no encoding "ansii"'),
        ("x = " + "[" * 5000 + "]" * 5000, "nests"),
    ],
    ids=["choice", "encoding", "nesting"],
)
def test_a_mistake_in_the_source_settings(tmp_path, source, message):
    with pytest.raises(SettingsError, match=message):
        load_project(project(tmp_path, source=source))


MARK = "zq7mark"
GOOD = {
    "patient_id": "p0",
    "encounter_id": "e0",
    "birth_date": "1950-01-01",
    "kind": "inpatient",
    "code": "I50.9",
}
GOOD |= {"measure": "sbp", "value": "120", "name": "aspirin", "ended_at": "2024-03-02"}


def marked_table(table):
    """The mark in each column in turn: of a good row, a rejected row, a duplicate and a malformed line."""
    names = [column.name for column in table.read_columns]
    good = {name: GOOD.get(name, "2024-03-01" if name.endswith("_at") else "") for name in names}
    good |= {"kind": "message"} if table.name == "contacts" else {}
    good |= {"death_at": ""} if table.name == "patients" else {}
    found = [names, good.values()]
    for number, name in enumerate(names):
        row = good | ({table.key: f"k{number}"} if table.key else {}) | {name: f"{MARK}{number}"}
        required = [
            column.name for column in table.columns if not column.may_be_empty and column.name != name
        ]
        bad = (
            row
            | {required[-1] if required else name: f"{MARK}x"}
            | ({table.key: f"{MARK}b{number}"} if table.key else {})
        )
        found += [row.values(), row.values(), bad.values(), [*row.values(), MARK]]
    return "".join(",".join(row) + "\n" for row in found)


@pytest.mark.slow
@pytest.mark.parametrize(("limits", "status"), [("max_rejected_share = 1", 0), ("max_rejected_rows = 0", 1)])
def test_a_marked_value_is_in_no_message_report_or_dagster_record(tmp_path, capfd, limits, status):
    tables = {name: marked_table(table) for name, table in TABLES.items()}
    project(tmp_path, source=f"[checks]\n{limits}", settings='studies = ["heart_failure_30d"]', **tables)
    printed = readmit("run", tmp_path, status=status) + "".join(capfd.readouterr())
    assert MARK not in printed.lower()
    shown = [
        path
        for path in (tmp_path / "output").rglob("*")
        if path.is_file() and path.suffix not in (".parquet", ".duckdb")
    ]
    assert any(path.suffix == ".db" for path in shown)
    assert [path for path in shown if MARK.encode() in path.read_bytes().lower()] == []
    if status == 0:
        assert any(path.suffix == ".html" for path in shown)
        assert (
            warehouse(tmp_path, f"SELECT count(*) FROM quality.rejected WHERE \"row\" LIKE '%{MARK}%'")[0][0]
            > 50
        )


def test_mistakes_in_columns_and_values_are_told_together_with_status_2(tmp_path):
    source = (
        '[source.patients]\ncolumns.birthdate = "DOB"\n[source.encounters]\nvalues.kind.inpatent = ["IP"]'
    )
    printed = readmit("check", project(tmp_path, source=source), status=2)
    assert 'Did you mean "birth_date"' in printed
    assert 'Did you mean "inpatient"' in printed


def init_on_dispositions(folder, *dispositions):
    stays = "\n".join(f"{n}-{{0}},p{{0}},inpatient,2024-03-01,,{text}" for n, text in enumerate(dispositions))
    header = "encounter_id,patient_id,kind,started_at,ended_at,discharge_status"
    write_files(folder / "exports", {"encounters.csv": lines(header, stays, 11)})
    return readmit("init", folder, "--source", folder / "exports")


def test_init_guesses_at_no_disposition_and_lists_those_that_a_run_would_not_read(tmp_path):
    printed = init_on_dispositions(tmp_path, "Long Term Acute Care Hospital", "Declined hospice")
    assert "values.disposition." not in printed
    assert 'Unknown disposition: "Declined hospice" (11 rows).' in printed


@pytest.mark.parametrize(("numbers", "is_asked"), [(("1", "5"), True), (("01", "20"), False)])
def test_init_asks_whose_numbers_the_dispositions_are(tmp_path, numbers, is_asked):
    init_on_dispositions(tmp_path, *numbers)
    assert ("disposition_codes" in (tmp_path / "readmit.toml").read_text()) == is_asked


def test_init_prefers_the_hospital_disposition_and_reads_a_named_acuity(tmp_path):
    header = "CSN,PAT_ID,ADT_PAT_CLASS_NAME,started_at,ended_at,ED_DISPOSITION,DISCH_DISP_NAME,ACUITY_LEVEL"
    stays = lines(header, "{0},p{0},Inpatient,2024-03-01,,Admit,Expired,2 - Emergent", 11)
    write_files(tmp_path / "exports", {"encounters.csv": stays})
    printed = readmit("init", tmp_path, "--source", tmp_path / "exports")
    assert 'taken from "DISCH_DISP_NAME", but could be "ED_DISPOSITION"' in printed
    assert 'values.acuity.2 = ["2 - Emergent"]' in printed
