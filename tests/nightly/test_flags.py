"""Where a flag comes from, and how long it lasts."""

import pytest

from tests.staging.extracts import HEADER
from tests.support import readmit, warehouse, write_files

pytestmark = pytest.mark.slow


def test_a_flag_from_discharge_or_a_later_checkpoint_lasts_the_window(tiny):
    # Of every age, so that some reach only the checkpoint's threshold. They left 25 days ago.
    years = range(1930, 1970)
    rows = {
        "patients": ("patient_id,birth_date,sex\n", "n{0},{0}-01-15,F\n"),
        "encounters": (HEADER, "s{0},n{0},inpatient,2024-12-02 08:00,2024-12-05 10:00,home\n"),
        "diagnoses": ("patient_id,encounter_id,code,rank\n", "n{0},s{0},I50.9,1\n"),
    }
    for name, (header, row) in rows.items():
        write_files(tiny, {f"extract/{name}_2.csv": header + "".join(map(row.format, years))})
    readmit("run", tiny, "--study", "windows", "--accept")
    flags = warehouse(
        tiny,
        """SELECT worklist.is_flagged, arg_min(scored.is_flagged, checkpoint_days), bool_or(scored.is_flagged)
           FROM results.worklist JOIN results.predictions AS scored USING (study, encounter_id)
           WHERE study = 'windows' AND is_chosen
           GROUP BY encounter_id, worklist.is_flagged""",
    )
    assert set(flags) == {(True, True, True), (True, False, True), (False, False, False)}
    assert "lasts the whole window" in (tiny / "output/current/worklist/index.html").read_text()
