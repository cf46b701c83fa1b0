"""Columns whose names mislead. A wrong proposal would give wrong labels without a word."""

import tomllib

import pytest

from tests.staging.extracts import account, rows, stage
from tests.support import readmit, write_files

pytestmark = pytest.mark.slow

COUNT = 30


def table(header, row):
    """`row` has {n}, which counts from 0, and {m}, which has the same numbers in another order."""
    return header + "\n" + "".join(row.format(n=n, m=(7 * n + 3) % COUNT) + "\n" for n in range(COUNT))


def stays(header="", row=""):
    return table(f"csn,pat_id,admit_date,discharge_date{header}", f"{{n}},p{{n}},2024-03-01,2024-03-04{row}")


def proposed(folder, **files):
    files = {"patients": table("pat_id,dob", "p{n},1950-01-01"), "stays": stays()} | files
    write_files(folder / "exports", {f"{name}.csv": text for name, text in files.items()})
    printed = readmit("init", folder, "--source", folder / "exports")
    return tomllib.loads((folder / "readmit.toml").read_text())["source"], printed.partition("Not settled")[2]


def test_an_account_is_not_taken_for_the_visit_although_their_numbers_overlap(tmp_path):
    source, doubts = proposed(tmp_path / "a", dx=table("pat_id,account_no,dx_code", "p{n},{m},I50.9"))
    assert "diagnoses" not in source or "file" not in source["diagnoses"]
    assert '"account_no" is not read: no join' in doubts
    source, doubts = proposed(tmp_path / "b", dx=table("account_no,dx_code", "{m},I50.9"))
    assert '"account_no" is not read: no join' in doubts
    # The patient shows that this hospital's account is its visit.
    source, _ = proposed(tmp_path / "c", dx=table("pat_id,account_no,dx_code", "p{n},{n},I50.9"))
    assert source["diagnoses"]["columns"]["encounter_id"] == "account_no"


def test_of_two_ids_the_patients_key_is_the_one_that_the_encounters_use(tmp_path):
    source, _ = proposed(tmp_path, patients=table("pat_id,mrn,dob", "x{n},p{n},1950-01-01"))
    assert source["patients"]["columns"]["patient_id"] == "mrn"


@pytest.mark.parametrize(
    ("header", "row", "unread", "doubt"),
    [
        (",admit_type", ",1", "planned", "values.planned = { true = [3]"),
        (",urgency", ",Y", "planned", '"urgency" is not read'),
        (",family_dx", ",I50.9", "code", '"family_dx" is not read'),
        (",bill_status", ",Pending", "deleted", "not read: bill_status"),
        (",expected_discharge_disposition", ",Home", "disposition", "No column looks like disposition"),
        (",dx_1,dx_2", ",Heart failure,Cough", "code", "no ICD or SNOMED diagnoses: dx_1, dx_2"),
        (",dx_1,dx_2", ",81.54,39.95", "code", "no ICD or SNOMED diagnoses: dx_1, dx_2"),
        (",proc_1,proc_2", ",I50.9,E11.9", "code", "diagnoses, and not procedures: proc_1, proc_2"),
        (",admit_dx", ",R07.9", "code", '"admit_dx" is not read'),
        (",readmit_dx", ",I50.9", "code", '"readmit_dx" is not read'),
        (",temp", ",981", "measures", "not those of temperature"),
    ],
)
def test_a_column_that_is_not_what_its_name_suggests_is_left_out(tmp_path, header, row, unread, doubt):
    source, doubts = proposed(tmp_path, stays=stays(header, row))
    sections = [each for each in source.values() if isinstance(each, dict)]
    assert not any(unread in section | section.get("columns", {}) for section in sections)
    assert doubt in doubts


@pytest.mark.parametrize(("left", "kind"), [("3/13/2024 23:00", None), ("14-Mar-24", {"value": "inpatient"})])
def test_rows_without_a_kind_are_stays_only_if_they_span_a_night(tmp_path, left, kind):
    visits = table("pat_id,admit_date,discharge_date,admit_source", f"p{{n}},2024-03-13,{left},Emergency")
    source, _ = proposed(tmp_path, stays="", extract=visits)
    assert source["encounters"]["columns"].get("kind") == kind


def test_urine_and_admitting_diagnoses_are_left_out(tmp_path):
    labs = table(
        "pat_id,test,specimen,result,drawn",
        "p{n},Sodium,Blood,140,2024-03-02\np{n},Sodium,Urine (clean catch),90,2024-03-02",
    )
    proposed(
        tmp_path, labs=labs, dx=table("csn,dx_type,seq,code", "{n},Admitting,1,R07.9\n{n},Final,1,I50.9")
    )
    assert set(rows(stage(tmp_path, "measurements"), "value")) == {("140.0",)}
    assert set(rows(stage(tmp_path, "diagnoses"), "code, rank")) == {("I509", "1")}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("living_status", "Y"),
        ("vital_status", "1"),
        ("insurance_expire_date", "2024-03-09"),
        ("effective_date,expire_date", "2020-01-01,2024-03-09"),
    ],
)
def test_the_living_are_not_taken_for_dead(tmp_path, header, row):
    source, _ = proposed(tmp_path, patients=table(f"pat_id,dob,{header}", f"p{{n}},1950-01-01,{row}"))
    assert not {"deceased", "death_at"} & set(source["patients"]["columns"])


def test_rows_that_were_taken_back_are_left_out_and_a_scheduled_stay_is_not(tmp_path):
    visits = table(
        "csn,pat_id,admit_date,discharge_date,admit_status,active_ind",
        "{n},p{n},2024-03-01,2024-03-04,Scheduled,1\n9{n}9,p{n},2024-03-09,2024-03-12,Urgent,0",
    )
    coded = table(
        "diagnosis_id,csn,diag_priority,icd10,confirmation_status,is_deleted",
        "{n},{n},1,I50.9,Confirmed,N\n9{n},{n},2,I21.4,Ruled out,N\n8{n},{n},3,J18.9,Confirmed,Y",
    )
    labs = table(
        "pat_id,test,result,result_status,drawn",
        "p{n},Sodium,140,Final,2024-03-02\np{n},Sodium,130,In Error,2024-03-03",
    )
    proposed(tmp_path, stays=visits, dx=coded, labs=labs)
    assert rows(stage(tmp_path, "encounters"), "started_at::DATE") == [("2024-03-01",)] * COUNT
    assert rows(stage(tmp_path, "diagnoses"), "code, rank") == [("I509", "1")] * COUNT
    assert rows(stage(tmp_path, "measurements"), "value") == [("140.0",)] * COUNT


def test_a_flag_that_no_row_has_yet_still_counts(tmp_path):
    proposed(tmp_path, stays=stays(",cancelled_yn", ",N"))
    write_files(tmp_path, {"exports/stays.csv": stays(",cancelled_yn", ",N").replace(",N", ",Y", 1)})
    assert len(rows(stage(tmp_path, "encounters"))) == COUNT - 1


@pytest.mark.parametrize(("born", "people"), [("1950-01-01", COUNT), ("1970-07-07", 2 * COUNT)])
def test_the_versions_of_a_patients_row_are_one_patient(tmp_path, born, people):
    versions = table("patient_key,mrn,dob", f"p{{n}},m{{n}},1950-01-01\nq{{n}},m{{n}},{born}")
    visits = table(
        "csn,patient_key,admit_date,discharge_date",
        "a{n},p{n},2024-03-01,2024-03-04\nb{n},q{n},2024-03-09,2024-03-12",
    )
    _, doubts = proposed(tmp_path, patients=versions, stays=visits)
    assert len(set(rows(stage(tmp_path, "encounters"), "patient_id"))) == people
    assert '30 ids in "mrn" have several in "patient_key"' in doubts


def test_a_problem_is_no_principal_diagnosis_and_a_relatives_is_none(tmp_path):
    listed = table("pat_id,csn,priority,icd10", "p{n},{n},1,I50.9")
    proposed(tmp_path, problem_list=listed, family_history_dx=listed.replace("I50.9", "C50.9"))
    assert set(rows(stage(tmp_path, "diagnoses"), "code, rank")) == {("I509", "2")}


def test_a_file_named_encounters_may_hold_diagnoses_too(tmp_path):
    episodes = stays(",patient_status,dx1,dx2", ",01,I50.9,I10") + "0,p0,2024-03-01,2024-03-04,01,J18.9,I10\n"
    source, doubts = proposed(tmp_path, stays="", encounters=episodes)
    assert source["encounters"]["file"] == source["diagnoses"]["file"] == "encounters.csv"
    assert source["encounters"]["columns"]["disposition"] == "patient_status"
    assert '1 encounters have rows that differ in "dx1"' in doubts


def test_a_list_beside_a_principal_diagnosis_holds_the_others(tmp_path):
    listed = table("csn,seq,icd10", "{n},1,E11.9")
    source, _ = proposed(tmp_path, stays=stays(",principal_dx", ",I50.9"), dx=listed)
    assert source["diagnoses"]["columns"]["rank"] == {"value": 1}
    assert source["diagnoses"]["also"][0]["columns"]["rank"] == {"value": 2}


def test_a_pattern_has_every_part_of_a_table_and_tomorrows(tmp_path):
    listed = table("csn,seq,icd10", "{n},1,E11.9")
    parts = {"stays_Jan2024": stays(), "diagnoses/part-a1": listed, "diagnoses/part-f0c": listed}
    source, _ = proposed(tmp_path, stays_Feb2024=stays(), **parts)
    assert source["encounters"]["file"] == "stays*.csv"
    assert "also" not in source["encounters"] | source["diagnoses"]
    assert (tmp_path / "mapping/keys.toml").read_text() == '"stays" = "csn"\n'
    assert account(stage(tmp_path, "diagnoses")) == (2 * COUNT, 0, 0, 0)


def test_a_copy_of_the_stays_is_not_read_twice(tmp_path):
    source, doubts = proposed(tmp_path, icu_stays=stays(), discharges=stays())
    assert "also" not in source["encounters"]
    assert doubts.count("may belong here too") == 2


def test_patients_come_from_all_files_of_encounters_if_they_have_none_of_their_own(tmp_path):
    files = {
        "admissions.csv": table("stay_id,mrn,age,admit_date,los", "s{n},p{n},70,2024-03-01,3"),
        "ed.csv": table("visit_id,mrn,patient_age,arrival_time,departure_time", "v{n},q{n},30,2024-03-01,"),
    }
    readmit("init", tmp_path, "--source", write_files(tmp_path / "exports", files))
    patients = stage(tmp_path, "encounters").referenced[0]
    assert (patients.summary["rows"], account(stage(tmp_path, "encounters"))) == (60, (60, 0, 0, 0))


def test_no_cell_of_a_file_without_a_header_is_shown(tmp_path):
    headless = table(
        "p0,Marked Patient,Pulse,Discharge,2024-03-01", "p{n},Marked Patient,Pulse,Discharge,2024-03-01"
    )
    source, doubts = proposed(tmp_path, vitals=headless)
    assert "Marked" not in doubts + str(source)
    assert "vitals.csv has no header" in doubts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give either --source"),
        (["--source", ".", "--table", "x"], "Give either --source"),
        (["--url-env", "postgresql://u:secret@host/db"], "and not the URL"),
    ],
)
def test_the_options_name_one_place(tmp_path, options, message):
    printed = readmit("init", tmp_path, *options, status=2)
    assert message in printed
    assert "secret" not in printed
