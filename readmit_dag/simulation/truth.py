"""Each study's true risk, for the episodes of its cohort."""

import polars as pl
from polars import col

from readmit_dag.simulation.clock import END, age_at
from readmit_dag.simulation.course import RELAPSE_VISIT_SHARE, frailty_of
from readmit_dag.simulation.records import STAY_ID, VISIT_ID

WINDOW_DAYS = (7, 14, 21, 30, 60, 90, 180, 365)

# The one approximation: how often a relapse that begins as a plain visit leads to a stay by day 30.
# Measured on 100,000 patients with signal, and 50,000 without.
VISIT_BECOMES_STAY = {
    True: pl.when((col("age") >= 65) | col("heart_failure")).then(0.31).otherwise(0.11),
    False: pl.lit(0.14),
}


def true_risks(arrivals: pl.DataFrame, *, signal: bool) -> pl.DataFrame:
    visits = arrivals.filter("has_visit", col("left_at") < END).with_columns(encounter_id=VISIT_ID)
    went_home = col("visit_disposition").is_in(["home", "facility"])
    was_triaged_3 = (col("acuity") == 3) & (went_home | col("has_stay"))
    is_adult = col("age") >= 18

    stays = arrivals.filter("has_stay", col("discharged_at") < END, stay_kind="inpatient").with_columns(
        encounter_id=STAY_ID, age=age_at(col("admitted_at"))
    )
    relapse_within = frailty_of(signal).risk_within
    left_alive = ~col("stay_disposition").is_in(["died", "against_advice"])
    readmitted_share = 1 - col("death_share") - RELAPSE_VISIT_SHARE * (1 - VISIT_BECOMES_STAY[signal])
    readmission = relapse_within(30) * readmitted_share

    def windows(study: str, has_diagnosis: pl.Expr) -> list[pl.DataFrame]:
        first = stays.filter(has_diagnosis).filter(col("patient_id").is_first_distinct())
        cohort = first.filter(left_alive, col("age") >= 65)
        return [_rows(study, cohort, relapse_within(days), days) for days in WINDOW_DAYS]

    revisit = col("revisit_risk")
    return pl.concat(
        [
            _rows("ed_revisit_72h", visits.filter(went_home), revisit),
            _rows("pediatric_revisit_72h", visits.filter(went_home, ~is_adult), revisit),
            _rows(
                "abdominal_revisit_72h",
                visits.filter(went_home, is_adult, complaint="abdominal_pain"),
                revisit,
            ),
            _rows("triage_admission", visits.filter(was_triaged_3), col("admission_risk")),
            _rows("readmission_30d", stays.filter(is_adult, col("stay_disposition") != "died"), readmission),
            _rows("heart_failure_30d", stays.filter("heart_failure", is_adult, left_alive), readmission),
            *windows("heart_failure_windows", col("heart_failure")),
            *windows("hip_fracture_windows", col("reason") == "hip_fracture"),
        ]
    )


def _rows(study: str, cohort: pl.DataFrame, risk: pl.Expr, window_days: int | None = None) -> pl.DataFrame:
    return cohort.select(
        study=pl.lit(study), encounter_id="encounter_id", window_days=pl.lit(window_days, pl.Int32), risk=risk
    )
