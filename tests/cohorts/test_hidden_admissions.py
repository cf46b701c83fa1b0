import pytest

from readmit_dag.errors import ReadmitError
from tests.support import build, graph_of, write_project


@pytest.mark.slow
@pytest.mark.parametrize("has_visits", [True, False])
def test_triage_is_refused_where_admitted_visits_are_recorded_only_as_stays(tmp_path, has_visits):
    patients, rows = range(12), ["encounter_id,patient_id,kind,started_at,ended_at,disposition,acuity"]
    rows += [f"s{n},p{n},inpatient,2024-03-01 12:00,2024-03-04 10:00,home,3" for n in patients]
    rows += [
        f"e{n},p{n},emergency,2024-03-01 09:00,2024-03-01 12:30,admitted,3" for n in patients if has_visits
    ]
    births = "patient_id,birth_date\n" + "".join(f"p{n},1950-01-01\n" for n in patients)
    cohort = (
        graph_of(write_project(tmp_path, patients=births, encounters="\n".join(rows)))
        .studies["triage_admission"]
        .cohort
    )
    if has_visits:
        assert build(cohort).summary["events"] == 12
    else:
        with pytest.raises(ReadmitError, match="12 stays have a triage level but no emergency visit"):
            build(cohort)
