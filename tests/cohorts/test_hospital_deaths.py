"""Who died in the stay that followed an emergency visit."""

import polars as pl

from tests.cohorts.reading import extract_of
from tests.support import build, graph_of, write_project

STAYS = """
    id         kind         started_at        ended_at          disposition  acuity
    died1      emergency    2024-03-01 08:00  2024-03-01 12:00  admitted     3
    died2      inpatient    2024-03-01 11:00  2024-03-09 12:00  died         -
    boarded1   emergency    2024-03-01 20:00  2024-03-01 23:00  admitted     3
    boarded2   inpatient    2024-03-02 04:00  2024-03-09 12:00  died         -
    watched1   emergency    2024-03-01 08:00  2024-03-01 12:00  admitted     3
    watched2   observation  2024-03-01 12:00  2024-03-03 12:00  admitted     -
    watched3   inpatient    2024-03-03 12:00  2024-03-09 12:00  died         -
    later1     emergency    2024-03-01 08:00  2024-03-01 12:00  admitted     3
    later2     inpatient    2024-03-01 12:00  2024-03-03 12:00  home         -
    later3     inpatient    2024-03-06 12:00  2024-03-09 12:00  died         -
    back1      inpatient    2024-03-01 01:00  2024-03-01 06:00  home         -
    back2      emergency    2024-03-01 20:00  2024-03-01 23:00  admitted     3
    back3      inpatient    2024-03-02 01:00  2024-03-09 12:00  died         -
    home1      emergency    2024-03-01 08:00  2024-03-01 12:00  home         3
    home2      inpatient    2024-03-02 08:00  2024-03-09 12:00  died         -
    unlinked1  emergency    2024-03-01 08:00  2024-03-01 12:00  admitted     3
    unlinked2  inpatient    2024-03-05 08:00  2024-03-09 12:00  died         -
    still1     emergency    2024-12-29 08:00  2024-12-29 12:00  admitted     3
    still2     inpatient    2024-12-29 12:00  2025-01-09 12:00  died         -
"""


def test_a_death_counts_only_in_the_stay_that_the_visit_led_to(tmp_path):
    cohort = graph_of(write_project(tmp_path, **extract_of(STAYS))).studies["triage_admission"].cohort
    rows = pl.read_parquet(build(cohort).output.file)
    assert rows.height == 8
    assert set(rows.filter("died_in_hospital")["encounter_id"]) == {"died1", "boarded1", "watched1", "back2"}
