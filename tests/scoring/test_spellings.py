"""Values given to a model, against what staging and the features make of the same text in an extract."""

import polars as pl
import pytest

from readmit_dag.scoring.factors import describe_inputs
from readmit_dag.scoring.inputs import InputError, Inputs
from readmit_dag.scoring.origins import closed_set
from readmit_dag.settings.project import load_project
from readmit_dag.training.rows import read_frame
from tests.cohorts.reading import cohort_of
from tests.support import build, graph_of, write_project

pytestmark = pytest.mark.slow

SOURCE = """
[source.patients.values]
sex = { female = ["2"], unknown = ["9"] }
[source.encounters.values]
disposition = { hospice = ["HP"] }
payer = { medicare = ["MCR", "government"], government = ["VA"] }
acuity = { 2 = ["Emergent"] }
planned = { true = ["3"], false = ["1", "Urgent"] }
"""
STUDIES = {
    "stays": """
        extends = "heart_failure_30d"
        cohort.diagnoses = {}
        features.encounter_columns = { ward = { known = "start" } }
    """,
    "narrow": """
        extends = "pediatric_revisit_72h"
        cohort = { acuity = [3, 4], sites = ["St Mary's"], unplanned_only = true }
    """,
}
# A patient to a row, under the names of the factors.
WRITTEN = pl.read_csv(
    b"""\
sex|disposition|payer|acuity|is_planned|complaint|ward|diagnosis_codes|procedure_codes|medications
F|SNF|MCR|Emergent|3|Abd. pain|ICU-2|R50.9|CPT:93306|Insulin, regular
2|03|Self-Pay|3|Urgent|SOB|icu 2|r509|ICD-10-PCS:0dtj4zz|FUROSEMIDE
Male|Skilled Nursing Facility|VA|4.0|N|cp/sob|NA|icd9:42.8|CPT:93.306|Co-trimoxazole
9|HP|?|n/a|3|n/v|West|icd9:E849.7|CPT:71046|Aspirin 81 mg
NA|Home or Self Care|null|1|3|?|West|88805009|CPT:71046|aspirin
m|06|MCR|1|3|Fever|West|ICD-10:V43.52XA|CPT:71046|aspirin
""",
    separator="|",
    infer_schema=False,
)


def extract():
    rows = WRITTEN.with_columns(patient_id=pl.format("p{}", pl.int_range(pl.len())))
    rows = rows.with_columns(encounter_id="patient_id")
    ids = ["patient_id", "encounter_id"]

    def coded(name):
        parts = pl.col(name).str.extract_groups("^(?:(?<system>.*):)?(?<code>.*)$")
        return rows.select(*ids, parts).unnest(name)

    tables = {
        "patients": rows.select("patient_id", "sex", birth_date=pl.lit("1950-01-01")),
        "encounters": rows.select(
            *ids,
            *("disposition", "payer", "acuity", "ward"),
            planned="is_planned",
            chief_complaint="complaint",
            kind=pl.lit("inpatient"),
            started_at=pl.lit("2024-03-01 08:00"),
            ended_at=pl.lit("2024-03-04 08:00"),
        ),
        "diagnoses": coded("diagnosis_codes"),
        "procedures": coded("procedure_codes"),
        "medications": rows.select(*ids, name="medications"),
    }
    return {name: table.write_csv() for name, table in tables.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("spelled"), source=SOURCE, studies=STUDIES, **extract())


@pytest.fixture(scope="module")
def features(folder):
    return read_frame(build(graph_of(folder).studies["stays"].features).output.file)


def inputs_of(folder, study, rows, patients_each=11, scorer=None):
    """Of a model that was trained on so many patients like each row."""
    project = load_project(folder)
    training = pl.concat([rows] * patients_each).with_columns(patient_id=pl.int_range(pl.len()))
    about = describe_inputs(project.studies[study], training, rows.columns) | {"window_days": None}
    return Inputs(project, scorer or folder / "nothing/published", about)


def read(inputs, **values):
    return inputs.read_one(values)[0].features.row(0, named=True)


def test_each_spelling_gives_the_value_that_the_extract_gives(folder, features):
    expected = features.select(WRITTEN.columns)
    given = inputs_of(folder, "stays", expected).read(WRITTEN)
    assert given.features.to_dicts() == expected.to_dicts()
    assert given.rare_values.to_list() == [[]] * WRITTEN.height


def test_the_features_own_values_stand_however_rare(folder, features, tmp_path):
    """Read a second time, `cp_sob` would be spelled out, and `government` would become `medicare`."""
    rows = features.select(WRITTEN.columns)
    rows.write_parquet(tmp_path / "features.parquet")
    given = inputs_of(folder, "stays", rows, patients_each=1, scorer=tmp_path / "scorer").read(rows)
    assert given.features.to_dicts() == rows.to_dicts()
    assert {"Chief complaint: cp_sob", "Payer: government"} <= set(given.rare_values[2])


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("diagnosis_codes", "R50.9, r50.1; ICD-10 I50.9; 428.0", ["icd10:R50", "icd10:I50", "icd9:428"]),
        ("diagnosis_codes", ["ICD-10 Q90 (congenital)", "icd9: v45.81"], ["icd10:Q90", "icd9:V45"]),
        ("diagnosis_codes", "['icd10:R50', 'snomed:88805009']", ["icd10:R50", "snomed:88805009"]),
        ("procedure_codes", "93306; cpt 99285; 12345", ["cpt:93306", "cpt:99285", "12345"]),
        (
            "medications",
            "Furosemide, aspirin; Insulin, Regular",
            ["furosemide", "aspirin", "insulin_regular"],
        ),
        ("medications", "Furosemide 40 MG Oral Tablet; furosemide IV", ["furosemide"]),
        ("medications", "n/a", []),
        ("disposition", 3.0, "facility"),
    ],
)
def test_values_as_a_person_types_them(folder, features, name, given, value):
    assert read(inputs_of(folder, "stays", features.select(name)), **{name: given}) == {name: value}


def test_a_code_of_both_systems_is_read_only_where_the_model_knows_one(folder):
    def inputs(*levels):
        return inputs_of(folder, "stays", pl.DataFrame({"principal_diagnosis": levels}))

    assert read(inputs("icd9:428"), principal_diagnosis="V4581") == {"principal_diagnosis": "icd9:V45"}
    with pytest.raises(InputError, match="with its system"):
        read(inputs("icd9:428", "icd10:I50"), principal_diagnosis="V4581")


def test_codes_that_are_not_parted_are_refused(folder, features):
    with pytest.raises(InputError, match="expected a code"):
        read(inputs_of(folder, "stays", features.select("diagnosis_codes")), diagnosis_codes="icd10:R50/I50")


def test_a_code_that_is_also_a_flags_opposite_is_refused(folder):
    inputs = inputs_of(folder, "stays", pl.DataFrame({"is_planned": [True]}))
    assert read(inputs) == read(inputs, is_planned="yes") == {"is_planned": 1}
    with pytest.raises(InputError, match="expected yes or no"):
        read(inputs, is_planned="1")


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"age": 85}, "age: expected a whole number from 0 to 17"),
        ({"acuity": "Emergent"}, "acuity: expected 3 or 4"),
        ({"site": "North"}, "site: expected st_mary_s"),
        ({"is_planned": True}, "is_planned: expected no"),
        ({"disposition": "Expired"}, "disposition: expected home, home_health or facility"),
    ],
)
def test_what_a_studys_criteria_rule_out_is_refused(folder, values, problem):
    row = {"age": 17, "acuity": 3, "site": "st_mary_s", "is_planned": False, "disposition": "home"}
    inputs = inputs_of(folder, "narrow", pl.DataFrame([row]))
    assert read(inputs, age=17, site="ST MARY'S") == row
    with pytest.raises(InputError, match=f"^{problem}$"):
        read(inputs, **values)


def test_the_allowed_dispositions_are_those_that_the_cohort_takes(tmp_path):
    rules = {
        "alive": "",
        "transfers": 'transfers = "readmission"',
        "home": 'leaving = "went_home"',
        "admitted": 'leaving = "went_home_or_admitted"',
    }
    studies = {
        name: f'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {{}}\n{rule}'
        for name, rule in rules.items()
    }
    # That one says that the stay has not ended, which is another criterion.
    values = [value for value in closed_set("disposition") if value != "still_a_patient"]
    write_project(
        tmp_path,
        studies=studies,
        patients="patient_id,birth_date\n" + "".join(f"{value},1950-01-01\n" for value in values),
        encounters="encounter_id,patient_id,disposition,kind,started_at,ended_at\n"
        + "".join(
            f"{value},{value},{value},inpatient,2024-03-01 08:00,2024-03-04 08:00\n" for value in values
        ),
    )
    graph = graph_of(tmp_path)
    for study in studies:
        (factor,) = inputs_of(tmp_path, study, pl.DataFrame({"disposition": ["home"]})).factors
        assert set(factor.allowed) == set(cohort_of(graph, study)["encounter_id"])
