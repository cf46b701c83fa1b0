"""Placeholders, and dates that were saved as midnight UTC."""

import json

import pytest

from tests.staging.extracts import HEADER, account, findings, project, reasons, rows, stage
from tests.support import query

PLACEHOLDERS = [
    "0001-01-01T00:00:00Z",
    "1753-01-01 00:00:00.000",
    "1840-12-31",
    "1899-12-30 00:00:00",
    "1899-12-31",
    "1900-01-01 12:00",
    "4712-12-31",
    "9999-12-31T23:59:59-08:00",
]


def stays(*spans, first=0):
    return HEADER + "".join(f"e{at},p1,inpatient,{span},home\n" for at, span in enumerate(spans, first))


def as_parquet(tmp_path, table, select):
    query(f"COPY ({select}) TO '{tmp_path / 'extract' / table}.parquet'")


def test_placeholders_are_empty_and_counted_but_never_in_a_birth_date(tmp_path):
    values = [*PLACEHOLDERS, "12/31/9999", "1900-01-02"]
    lines = "".join(f"p{at},1900-01-01,{value}\n" for at, value in enumerate(values))
    staged = stage(project(tmp_path, patients="patient_id,birth_date,death_at\n" + lines), "patients")
    assert set(rows(staged, "birth_date, death_at::DATE")) == {
        ("1900-01-01", None),
        ("1900-01-01", "1900-01-02"),
    }
    assert findings(staged) == {"a placeholder date in death_at": 9}


def test_placeholders_in_parquet_are_known_in_any_zone(tmp_path):
    project(tmp_path, patients=None)
    moments = [
        "0001-01-01 00:00:00Z",
        "1753-01-01 00:00:00Z",
        "1899-12-30 00:00:00Z",
        "9999-12-31 23:59:59-11",
    ]
    columns = "text AS patient_id, '1950-01-01' AS birth_date, text::TIMESTAMPTZ AS death_at"
    as_parquet(tmp_path, "patients", f"SELECT {columns} FROM unnest({moments}) AS moments (text)")
    assert findings(stage(tmp_path, "patients")) == {"a placeholder date in death_at": 4}


def test_a_placeholder_leaves_a_stay_open_and_cannot_start_one(tmp_path):
    spans = ["2024-03-01 10:00,9999-12-31", "2024-03-01 10:00,1900-01-01", "1753-01-01,2024-03-02"]
    staged = stage(project(tmp_path, encounters=stays(*spans)), "encounters")
    assert rows(staged, "encounter_id, ended_at") == [("e0", None), ("e1", None)]
    assert reasons(staged) == ["a placeholder date in started_at"]


def test_a_column_of_times_alone_is_not_taken_for_open_stays(tmp_path):
    spans = [f"2024-03-01 10:00,1899-12-30 {clock}" for clock in ("14:35", "09:10", "00:00")]
    staged = stage(project(tmp_path, encounters=stays(*spans)), "encounters")
    assert reasons(staged) == ["a time of day without a date in ended_at"] * 3


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        (["2024-03-05T00:00:00Z", "2024-07-05 00:00:00.000+00:00"], ["03-05 00:00", "07-05 00:00"]),
        (["2024-03-05T00:00:00Z", "2024-07-05"], ["03-05 00:00", "07-05 00:00"]),
        (["2024-03-05T00:00:00Z", "2024-07-05T00:01:00Z"], ["03-04 19:00", "07-04 20:01"]),
        (["2024-03-04 19:00", "2024-07-04 20:00"], ["03-04 19:00", "07-04 20:00"]),
    ],
    ids=["all", "beside plain dates", "beside a time", "local evenings"],
)
def test_a_column_that_is_all_midnight_utc_holds_dates(tmp_path, starts, expected):
    staged = stage(project(tmp_path, encounters=stays(*(f"{start}," for start in starts))), "encounters")
    assert [start for (start,) in rows(staged, "strftime(started_at, '%m-%d %H:%M')")] == expected


def test_one_midnight_in_a_nightly_file_is_a_time_where_other_files_have_times(tmp_path):
    files = {
        "encounters_1.csv": stays(*(f"2024-01-0{day}T00:00:00Z," for day in range(2, 7))),
        "encounters_2.csv": stays("2024-03-01T15:00:00Z,", first=5),
        "encounters_3.csv": stays("2024-03-05T00:00:00Z,", first=6),
    }
    staged = stage(project(tmp_path, files, encounters=None), "encounters")
    assert [hour for _, hour in rows(staged, "encounter_id, hour(started_at)")] == ["0"] * 5 + ["10", "19"]
    assert account(staged) == (7, 0, 0, 0)


def test_parquet_dates_with_a_zone_keep_their_day(tmp_path):
    project(tmp_path, patients=None)
    born, died = "TIMESTAMPTZ '1950-02-03 00:00:00Z'", "TIMESTAMPTZ '2024-06-01 00:00:00Z'"
    as_parquet(tmp_path, "patients", f"SELECT 'p1' AS patient_id, {born} AS birth_date, {died} AS death_at")
    assert rows(stage(tmp_path, "patients"), "birth_date, death_at") == [
        ("1950-02-03", "2024-06-01 00:00:00-04")
    ]


def test_the_same_holds_in_fhir(tmp_path):
    period = {"start": "2024-03-05T00:00:00Z", "end": "9999-12-31T00:00:00Z"}
    stay = {"id": "e", "status": "finished", "class": {"code": "IMP"}, "subject": {"reference": "Patient/1"}}
    files = {
        "Patient.ndjson": json.dumps({"resourceType": "Patient", "id": "1", "birthDate": "1950"}),
        "Encounter.ndjson": json.dumps({"resourceType": "Encounter", "period": period} | stay),
    }
    project(tmp_path, files, 'format = "fhir"', patients=None, encounters=None)
    assert rows(stage(tmp_path, "encounters"), "started_at, ended_at") == [("2024-03-05 00:00:00-05", None)]
