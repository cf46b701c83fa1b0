"""Which codes put a stay or a visit in a built-in study."""

import pytest

from tests.cohorts.reading import cohort_of
from tests.support import graph_of, write_project


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "kind", "wanted", "unwanted"),
    [
        (
            "hip_fracture_windows",
            "inpatient",
            ["M80.051A", "M80.852A", "733.14", "5913000", "89820008", "359817006"],
            ["M80.051D", "M80.08XA", "733.13", "M84.451A", "59130001"],
        ),
        ("heart_failure_30d", "inpatient", ["84114007", "88805009", "446221000", "443254009"], ["22298006"]),
        ("abdominal_revisit_72h", "emergency", ["21522001", "301754002", "79922009"], ["10743008"]),
    ],
)
def test_a_condition_has_its_subtypes(tmp_path, study, kind, wanted, unwanted):
    def table(header, row):
        return header + "\n" + "".join(row.format(code) + "\n" for code in wanted + unwanted)

    write_project(
        tmp_path,
        patients=table("patient_id,birth_date", "{0},1940-01-01"),
        encounters=table(
            "encounter_id,patient_id,kind,started_at,ended_at,disposition",
            "{0},{0}," + kind + ",2024-03-01 08:00,2024-03-01 18:00,home",
        ),
        diagnoses=table("patient_id,encounter_id,code", "{0},{0},{0}"),
    )
    assert set(cohort_of(graph_of(tmp_path), study)["encounter_id"]) == set(wanted)
