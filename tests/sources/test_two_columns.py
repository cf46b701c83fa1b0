"""A date and a time of day in two columns, as `readmit init` proposes to read them."""

import pytest

from tests.staging.extracts import PATIENTS, rows, stage
from tests.support import readmit, write_files

pytestmark = pytest.mark.slow

USUAL = "admit_date,admit_time,discharge_date,discharge_time"


def initialised(folder, header, cells):
    encounters = f"encounter_id,patient_id,kind,{header}\ne1,p1,emergency,{cells}\n"
    write_files(folder / "exports", {"patients.csv": PATIENTS, "encounters.csv": encounters})
    return readmit("init", folder, "--source", folder / "exports")


def times(folder):
    (found,) = rows(stage(folder, "encounters"), "started_at::TIMESTAMP, ended_at::TIMESTAMP")
    return found


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Admit Date,Admit Time,Discharge Date,Discharge Time", "2/21/2024,6:10 AM,2/21/2024,9:30 PM"),
        ("ADMIT_DT,ADMIT_TM,DISCH_DT,DISCH_TM", "20240221,610,20240221,2130"),
        ("visit_date,arrival_time,end_date,end_time", "45343,61000,45343,213000"),
        (USUAL, "2024-02-21 00:00:00,1899-12-30 06:10:00,2024-02-21 00:00:00,1/1/1900 9:30:00 PM"),
        (USUAL, "2024-02-21,0.256944444,2024-02-21,0.895833333"),
        (USUAL, "2024-02-21,2024-02-21 06:10,2024-02-21,2024-02-21 21:30"),
        ("started_at,start_time,ended_at,end_time", "2024-02-21,06:10,2024-02-21,21:30"),
    ],
)
def test_both_columns_are_read(tmp_path, header, cells):
    initialised(tmp_path, header, cells)
    assert times(tmp_path) == ("2024-02-21 06:10:00", "2024-02-21 21:30:00")


def test_an_empty_time_leaves_a_date_and_later_files_may_fill_it(tmp_path):
    initialised(tmp_path, USUAL, "2024-02-21,06:10,2024-02-23,")
    assert times(tmp_path)[1].startswith("2024-02-23")
    path = tmp_path / "exports" / "encounters.csv"
    path.write_text(path.read_text().replace("23,\n", "23,14:00\n"))
    assert times(tmp_path)[1] == "2024-02-23 14:00:00"


@pytest.mark.parametrize(
    ("header", "cells", "doubt"),
    [
        ("admit_date,admit_hour,ended_at", "2024-02-21,6,", '"admit_hour" is not written like 1430'),
        ("admit_time,ended_at", "06:10,", "no column looks like their date"),
    ],
)
def test_a_time_that_cannot_be_joined_is_left_to_a_person(tmp_path, header, cells, doubt):
    assert doubt in initialised(tmp_path, header, cells).partition("Not settled")[2]
