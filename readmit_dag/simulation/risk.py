"""The true risks, as log-odds. Each reads only facts that the extract holds by the time of prediction."""

import polars as pl
from polars import col

from readmit_dag.simulation.complaints import about_complaint
from readmit_dag.simulation.physiology import USUAL_HEART_RATE
from readmit_dag.simulation.reasons import about_reason
from readmit_dag.simulation.wards import WORSE_UNIT

# Log-odds for everyone when outcomes are noise: 16%, 5.5% and 27%.
NOISE = {"admission": -1.66, "revisit": -2.84, "relapse": -1.0}
WORSE_CARE = 0.8  # a little over twice the odds


def probability(log_odds: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-log_odds).exp())


def admission() -> pl.Expr:
    """That an emergency visit ends in admission, at triage."""
    has_fever = col("triage_temperature") >= 38
    return _sum(
        -2.82,
        col("acuity").replace_strict({1: 3.0, 2: 1.3, 3: 0.0, 4: -1.5, 5: -2.5}),
        0.8 * about_complaint("admission_effect"),
        0.022 * (col("age") - 45).clip(0),
        0.7 * (col("age") < 2),
        0.2 * (col("sex") == "M"),
        0.6 * (col("arrival_mode") == "ambulance"),
        0.15 * col("conditions"),
        0.2 * col("earlier_stays").clip(0, 2),
        0.4 * has_fever,
        0.7 * (has_fever & (col("age") >= 65)),
        0.03 * (col("triage_heart_rate") - USUAL_HEART_RATE - 10).clip(0, 40),
        0.7 * ((col("triage_sbp") < 105) & (col("age") >= 18)),
        0.5 * (col("triage_sbp") > 175),
        0.25 * (95 - col("triage_spo2")).clip(0, 6),
    )


def revisit() -> pl.Expr:
    """That a patient who leaves the emergency department is back within 72 hours."""
    child = _sum(
        -4.95,
        1.15 * about_complaint("revisit_effect"),
        1.0 * (col("age") < 2),
        0.7 * (col("triage_temperature") >= 39),
        0.8 * (col("beds_free") <= 3),
        0.4 * (col("provider_type") != "attending"),
        0.7 * col("had_antibiotic"),
    )
    adult = _sum(
        -5.41,
        1.2 * about_complaint("revisit_effect"),
        0.015 * (col("age") - 40).abs(),
        0.4 * (col("sex") == "M"),
        0.9 * col("had_opioid"),
        1.1 * ((col("triage_pain") >= 7) & ~col("had_imaging")),
        1.2 * (col("visit_wbc") > 12),
        0.8 * (col("triage_heart_rate") > 100),
        0.5 * col("cancer"),
    )
    return _sum(
        pl.when(col("age") < 18).then(child).otherwise(adult),
        0.45 * col("earlier_visits").clip(0, 4),
        0.45 * col("payer").is_in(["medicaid", "self_pay"]),
        0.3 * (col("acuity") <= 3),
        1.0 * col("visit_disposition").is_in(["left_unseen", "against_advice"]),
    )


def relapse(equal_care: bool) -> pl.Expr:
    """That an unplanned return or death follows within 30 days of a stay, before frailty is added."""
    return _sum(
        -4.5,
        (0.0 if equal_care else WORSE_CARE) * (col("unit") == WORSE_UNIT),
        about_reason("relapse_effect"),
        0.6 * (col("age") < 65),
        0.03 * (col("age") - 75).clip(0),
        0.2 * (col("sex") == "M"),
        0.3 * (col("payer") == "medicaid"),
        0.12 * col("earlier_stays").clip(0, 3),
        0.1 * col("earlier_visits").clip(0, 4),
        0.35 * col("heart_failure"),
        0.5 * col("copd"),
        0.5 * col("cancer"),
        0.5 * col("cirrhosis"),
        0.4 * (col("mental_illness") | col("alcohol_use")),
        0.3 * col("social_needs").clip(0, 3) * (col("age") >= 18),
        0.3 * (col("lives_alone") & (col("age") >= 75) & (col("stay_disposition") == "home")),
        0.8 * (col("dementia") & (col("stay_disposition") == "home")),
        0.7 * (col("reason") == "hip_fracture") * (col("dementia").cast(pl.Int64) + (col("sex") == "M")),
        0.11 * col("stay_days").clip(0, 12),
        col("stay_disposition").replace_strict(
            {"home_health": 0.3, "facility": 0.6, "against_advice": 1.0, "hospice": 1.8}, default=0.0
        ),
        0.9 * (col("stay_ejection_fraction") < 35),
        1.0 * (col("stay_creatinine") - 1.2).clip(0, 1.2),
        0.18 * (137 - col("stay_sodium")).clip(0, 8),
        0.6 * ((col("stay_potassium") - 4.2).abs() > 0.8),
        0.12 * (34 - col("stay_hematocrit")).clip(0, 8),
        0.7 * (col("stay_braden_total") <= 15),
        0.7 * (3.5 - col("stay_albumin")).clip(0, 1),
        0.5 * ((col("stay_heart_rate") > 100) & (col("age") >= 18)),
        0.4 * (col("stay_spo2") < 93),
    )


def _sum(first: pl.Expr | float, *terms: pl.Expr) -> pl.Expr:
    """A term whose fact was not measured adds nothing."""
    # Not `sum_horizontal`: it adds in parallel, in an order that changes the last bits from run to run.
    return sum((term.fill_null(0) for term in terms), start=pl.lit(0.0) + first)
