"""Settings for files whose rows are not a staged table's own."""

import random
from datetime import date, timedelta

import pytest

from readmit_dag.errors import SettingsError
from tests.staging.extracts import account, project, reasons, rows, stage
from tests.support import as_csv, graph_of, write_files

pytestmark = pytest.mark.slow

STAYS = as_csv("""
    stay  mrn  age      sex  admitted   days  died       dx1    dx2    dx3  pulse  bp      lbs
    a     p1   70       F    3/14/2024  3     -          I50.9  ?      E11  88     120/80  220
    b     p1   71       -    4/20/2024  0     4/20/2024  -      N17.9  -    Held   90/P    -
    c     p2   [50-60)  M    5/1/2024   -     -          J18.9  -      -    <30    -       -
    d     p2   [50-60)  M    5/9/2024   long  -          -      -      -    -      -       -
    -     -    -        -    -          -     -          -      -      -    -      -       -
""")
FROM_STAYS = """
    [source.patients]
    file = "stays.csv"
    columns = { patient_id = "mrn", birth_date = { age = "age", on = "admitted" }, death_at = "died" }

    [source.encounters]
    file = "stays.csv"
    columns.encounter_id = "stay"
    columns.patient_id = "mrn"
    columns.kind = { value = "inpatient" }
    columns.started_at = "admitted"
    columns.ended_at = { days = "days", after = "admitted" }

    [source.diagnoses]
    file = "stays.csv"
    columns = { patient_id = "mrn", encounter_id = "stay", code = ["DX1", "dx2", "dx3"] }
    values.code.unknown = ["?"]

    [source.measurements]
    file = "stays.csv"
    columns = { patient_id = "mrn", measured_at = "admitted" }
    measures = { heart_rate = "pulse", blood_pressure = "bp", weight = "lbs" }
    units.weight = "lb"
    numbers_only = true

    [[source.measurements.also]]
    file = "flow.csv"
    where = "status <> 'error'"
    values.measure.blood_pressure = ["BP"]
"""
FLOW = as_csv("""
    patient_id  measure  value          measured_at  status
    p2          BP       141/92 (108)   2024-05-01   final
    p2          sodium   131            2024-05-01   final
    p2          sodium   13             2024-05-01   error
""")


def test_one_file_of_stays_gives_every_table(tmp_path):
    project(tmp_path, source=FROM_STAYS, patients=None, encounters=None, stays=STAYS, flow=FLOW)
    measurements, diagnoses = stage(tmp_path, "measurements"), stage(tmp_path, "diagnoses")
    patients, encounters = diagnoses.referenced
    assert rows(patients, "patient_id, birth_date, sex, death_at::DATE") == [
        ("p1", "1953-04-02", "female", "2024-04-20"),
        ("p2", "1969-05-06", "male", None),
    ]
    assert rows(encounters, "encounter_id, kind, ended_at::DATE") == [
        ("a", "inpatient", "2024-03-17"),
        ("b", "inpatient", "2024-04-20"),
        ("c", "inpatient", None),
    ]
    assert reasons(encounters) == ["unreadable ended_at"]
    assert rows(diagnoses, "encounter_id, rank, code") == [
        ("a", "1", "I509"),
        ("a", "3", "E11"),
        ("b", "2", "N179"),
        ("c", "1", "J189"),
    ]
    assert rows(measurements, "patient_id, measure, round(value)::INTEGER") == [
        ("p1", "dbp", "80"),
        ("p1", "heart_rate", "88"),
        ("p1", "sbp", "120"),
        ("p1", "sbp", "90"),
        ("p1", "weight", "100"),
        ("p2", "dbp", "92"),
        ("p2", "heart_rate", "30"),
        ("p2", "sbp", "141"),
        ("p2", "sodium", "131"),
    ]
    assert account(diagnoses)[1:] == account(measurements)[1:] == (0, 0, 0)


def years(born, day):
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def test_a_birth_date_from_ages_gives_each_visit_its_recorded_age_over_all_files(tmp_path):
    dice, visits = random.Random(0), []
    for patient in range(300):
        born = date(2022, 1, 1) - timedelta(dice.choice([dice.randrange(300), dice.randrange(33_000)]))
        days = [date(2022, 1, 1) + timedelta(dice.randrange(1095)) for _ in range(dice.randint(1, 5))]
        visits += [(f"p{patient}", day, years(born, day)) for day in days]
    files = {
        f"patients_{year}.csv": "patient_id,day,age\n"
        + "".join(f"{who},{day},{age}\n" for who, day, age in visits if day.year == year)
        for year in (2022, 2023, 2024)
    }
    source = '[source.patients]\ncolumns.birth_date = { age = "age", on = "day" }'
    project(tmp_path, files, source, patients=None)
    born = dict(rows(stage(tmp_path, "patients"), "patient_id, birth_date"))
    assert [years(date.fromisoformat(born[who]), day) for who, day, _ in visits] == [
        age for *_, age in visits
    ]


def test_ages_as_people_write_them(tmp_path):
    ages = {"72.6": 72, "72 yrs": 72, "90+": 90, ">89": 90, "70-74": 72, "18 months": 1, "<1": 0, "3 d": 0}
    patients = "patient_id,age\n" + "".join(f"{age},{age}\n" for age in [*ages, "999", "-9", "old"])
    source = '[source.patients]\ncolumns.birth_date = { age = "age", on = 2024-06-30 }'
    found = rows(
        stage(project(tmp_path, source=source, patients=patients), "patients"), "patient_id, birth_date"
    )
    assert {age: years(date.fromisoformat(born), date(2024, 6, 30)) for age, born in found} == ages


def test_one_table_is_selected_and_one_row_gives_two_encounters(tmp_path):
    source = """sql = "mapping"
        [source.patients]
        combine_rows = true
        columns.updated_at = "seen"
        [source.encounters]
        file = "visits.csv"
        columns = { kind = { value = "inpatient" }, started_at = "left" }
        [[source.encounters.also]]
        file = "visits.csv"
        columns.encounter_id = { sql = "'ed' || encounter_id" }
        columns.kind = { value = "emergency" }
        columns.ended_at = "left"
        [source.diagnoses]
        select = "diagnoses.sql"
        columns.code = "icd"
    """
    project(
        tmp_path,
        source=source,
        patients="patient_id,birth_date,race,seen\np1,1950-01-01,b,9/30/2024\np1,,a,10/13/2024\n",
        encounters=None,
        visits="encounter_id,patient_id,account,started_at,left,ended_at\n1,p1,7,2024-03-01,2024-03-02,\n",
        billed="account,icd\n7.0,I50.9\n",
    )
    joined = "SELECT * FROM billed LEFT JOIN visits ON as_id(billed.account) = as_id(visits.account)"
    diagnoses = stage(write_files(tmp_path, {"mapping/diagnoses.sql": joined}), "diagnoses")
    patients, encounters = diagnoses.referenced
    assert rows(patients, "birth_date, race") == [("1950-01-01", "a")]
    assert rows(encounters, "encounter_id, kind, ended_at::DATE") == [
        ("1", "inpatient", None),
        ("ed1", "emergency", "2024-03-02"),
    ]
    assert rows(diagnoses, "encounter_id, code") == [("1", "I509")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('encounters.columns.kind = { value = "inpatent" }', 'Did you mean "inpatient"'),
        ('encounters.columns.kind = ["a", "b"]', "takes no list"),
        ('encounters.columns.started_at = { age = "a", on = "b" }', "only stand for birth_date"),
        ('procedures.columns = { code = ["a", "b"], performed_at = ["c"] }', "equally long"),
        ('procedures.columns.performed_at = ["c"]', "columns.code must be a list too"),
        ('measurements.measures.hart_rate = "HR"', 'Did you mean "heart_rate"'),
        ('diagnoses.select = "diagnoses.sql"', 'sql = "mapping"'),
        ("diagnoses.also = [{}]", "needs its own file"),
    ],
)
def test_a_setting_that_means_nothing_is_refused(tmp_path, source, message):
    with pytest.raises(SettingsError, match=message):
        graph_of(project(tmp_path, source=source))
