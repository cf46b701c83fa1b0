"""Where an extract without `as_of` ends."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.cohorts.histories import as_text
from tests.cohorts.reading import labels
from tests.support import build, graph_of, write_files, write_project

pytestmark = pytest.mark.slow

LAST = datetime(2024, 6, 30, 10, tzinfo=UTC)


def stay(days_after_last, planned=False, is_open=False, kind="inpatient"):
    start = LAST + timedelta(days_after_last)
    end = "" if is_open else str(start + timedelta(2))
    return {
        "kind": kind,
        "started_at": str(start),
        "ended_at": end,
        "disposition": "home",
        "planned": planned,
    }


def cohort_with(folder, stays):
    ids = [{"encounter_id": f"e{number}", "patient_id": f"p{number}"} for number in range(len(stays))]
    tables = {
        "patients": [{"patient_id": row["patient_id"], "birth_date": "1950-01-01"} for row in ids],
        "encounters": [row | stay for row, stay in zip(ids, stays, strict=True)],
    }
    files = {name: as_text(rows) for name, rows in tables.items()}
    return build(
        graph_of(write_project(folder, 'timezone = "UTC"', **files)).studies["heart_failure_30d"].cohort
    )


FORTNIGHTLY = [stay(-14 * number) for number in range(24)]
BUSY = [stay(-number / 10) for number in range(1000)]
BOOKED = [stay(days, is_open=True) for days in range(3, 60, 2)]


@pytest.mark.parametrize(
    ("stays", "ends_on", "follow_up_ends_on"),
    [
        pytest.param([*FORTNIGHTLY, stay(1, True, is_open=True)], "06-30", "06-28", id="a planned row"),
        pytest.param([*FORTNIGHTLY, stay(90), stay(500)], "06-30", "06-28", id="isolated rows"),
        pytest.param([*FORTNIGHTLY, stay(30)], "07-30", "07-28", id="a usual gap"),
        pytest.param([*BUSY, *BOOKED], "06-30", "06-28", id="unmarked bookings"),
        pytest.param([*BUSY, stay(0.7, kind="emergency")], "07-01", "06-29", id="a quiet last night"),
        pytest.param([*BUSY, stay(-1, is_open=True), stay(5)], "06-30", "06-30", id="cut by start"),
    ],
)
def test_the_worklist_freshness_and_follow_up_start_from_one_end(tmp_path, stays, ends_on, follow_up_ends_on):
    cohort = cohort_with(tmp_path, stays)
    extract = cohort.episodes.checked.summary
    assert extract["ends_at"] == extract["latest_at"]
    assert extract["ends_at"].startswith(f"2024-{ends_on}")
    assert cohort.summary["_notes"]["follow_up_ends"] == f"2024-{follow_up_ends_on}"


@pytest.mark.parametrize(("as_of", "closed"), [("", {"1", "3"}), ("as_of = 2024-03-10", {"1", "2", "3"})])
def test_in_omop_a_stay_that_ends_on_the_last_day_with_no_destination_is_open(tmp_path, as_of, closed):
    files = {
        "readmit.toml": f'{as_of}\n[source]\nformat = "omop"\npath = "extract"',
        "studies/any_stay.toml": 'extends = "heart_failure_30d"\n[cohort]\ndiagnoses = {}',
        "extract/person.csv": """\
            person_id,gender_concept_id,year_of_birth,race_concept_id,ethnicity_concept_id
            1,8532,1950,0,0
            2,8532,1950,0,0
            3,8532,1950,0,0
        """,
        "extract/visit_occurrence.csv": """\
            visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date,visit_type_concept_id,discharged_to_concept_id
            1,1,9201,2024-03-01,2024-03-09,32817,
            2,2,9201,2024-03-02,2024-03-10,32817,
            3,3,9201,2024-03-03,2024-03-10,32817,8536
        """,
    }
    assert labels(graph_of(write_files(tmp_path, files)), "any_stay").keys() == closed
