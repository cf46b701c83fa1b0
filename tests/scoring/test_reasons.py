from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from readmit_dag.cohorts.titles import procedure_title
from readmit_dag.features.vocabulary import built_in_title, code_in_words
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.reasons import Reasons


def factor(name, value, typical):
    if isinstance(value, str | list):
        values = [value] if isinstance(value, str) else value
        levels = {each: code_in_words(name, each) or each.capitalize() for each in values}
        kind = "category" if isinstance(value, str) else "list"
        return Factor(name, built_in_title(name), kind, typical, levels)
    return Factor(name, built_in_title(name), "flag" if isinstance(value, bool) else "number", typical, {})


def reasons_of(values, **about):
    """`values` are the patient's and the typical one. Each untypical one raises the risk, the first most."""
    factors = [factor(name, *pair) for name, pair in values.items()]
    row = pl.DataFrame(pl.Series(each.name, [values[each.name][0]]).cast(each.dtype) for each in factors)

    def risks_of(rows):
        untypical = [
            pl.col(each.name).list.len()
            if each.kind == "list"
            else pl.col(each.name).ne_missing(pl.lit(each.typical, each.dtype))
            for each in factors
        ]
        return 0.01 * np.exp(
            rows.select(untypical).cast(float).to_numpy() @ np.linspace(0.3, 0.2, len(factors))
        )

    return Reasons(factors, {"is_prepared": False, "min_age": 18} | about).of(row, risks_of(row), risks_of)[0]


@pytest.mark.parametrize(
    ("name", "value", "typical", "words"),
    [
        ("sodium_last", 128, 139, ["Sodium 128, low"]),
        ("sodium_last", 136, 139, []),
        ("during_mean_sodium", 134.7, 139, []),
        ("creatinine_last", 2.456, None, ["Creatinine 2.46 mg/dL, high"]),
        ("heart_rate_first", 120, 80, ["Heart rate on arrival 120, high"]),
        ("inpatient_stays_365d", 1, 0, ["1 stay in the past year"]),
        ("inpatient_stays_365d", 0, 1, []),
        ("length_of_stay_hours", 290, 90, ["Stayed 12 days"]),
        ("age", 0, 40, ["Under a year old"]),
        ("age", 34, 60, []),
        ("has_dementia", True, 0, ["Dementia"]),
        ("has_dementia", False, 1, []),
        ("disposition", "against_advice", "home", ["Left against medical advice"]),
        ("diagnosis_codes", ["icd10:N17"], [], ["Acute kidney failure (N17)"]),
        ("diagnosis_codes", ["snomed:42343007"], [], []),
        ("procedure_codes", ["icd10pcs:5A1D70Z", "cpt:94640"], [], ["Procedure: hemodialysis (5A1D70Z)"]),
        ("fact_lives_alone", "yes", "no", ["Lives alone: yes"]),
    ],
)
def test_a_value_in_words(name, value, typical, words):
    assert reasons_of({name: (value, typical)}) == words


def test_related_features_are_one_reason_and_count_together():
    assert reasons_of(
        {
            "lace": (15, 9),
            "sodium_last": (128, 139),
            "days_since_inpatient_stay": (12.2, None),
            "inpatient_stays_30d": (1, 0),
            "inpatient_stays_365d": (3, 0),
            "diagnosis_codes": (["icd10:I50"], []),
            "has_heart_failure": (True, 0),
        }
    ) == [
        "3 stays in the past year, most recently 12 days before this one",
        "Heart failure",
        "Sodium 128, low",
    ]


def test_a_childs_vitals_are_judged_by_age_and_its_labs_are_not_called_low():
    child = {"heart_rate_last": (130, 90), "hemoglobin_last": (11, 13), "age": (3, 8)}
    assert reasons_of(child, min_age=None) == ["Hemoglobin 11 g/dL"]
    assert reasons_of(child | {"age": (15, 8)}, min_age=None)[0] == "Heart rate 130, high"


@pytest.mark.parametrize("is_prepared", [False, True])
def test_who_pays_and_who_when_and_where_are_never_reasons(is_prepared):
    categories = [
        "sex",
        "race",
        "ethnicity",
        "payer",
        "site",
        "Gender",
        "fact_preferred_language",
        "InsuranceType",
    ]
    numbers = ["arrival_hour", "arrival_month", "weekday", "census_beds_free", "patients_waiting_for_bed"]
    values = dict.fromkeys(categories, ("a", "b")) | dict.fromkeys(numbers, (9, 1))
    values |= {"arrived_at_weekend": (True, 0), "falls_past_year": (2, 0)}
    assert reasons_of(values, is_prepared=is_prepared) == ["Falls past year: 2"]


def test_a_column_is_also_known_by_its_values():
    coded = replace(factor("x1", "m", "f"), levels={"m": "M", "f": "F"})
    rows, about = pl.DataFrame({"x1": ["m"]}), {"is_prepared": True}
    found = [
        Reasons([each], about).of(rows, np.array([0.5]), lambda _: np.array([0.1]))
        for each in (coded, replace(coded, levels={"m": "M", "s": "S"}))
    ]
    assert found == [[[]], [["X1: M"]]]


def test_a_study_words_its_own_reasons_but_cannot_make_sex_one():
    values = {"sex": ("male", "female"), "area_code": (3, 1), "night_falls": (2, 0), "age": (90, 60)}
    stated = {"sex": "Male", "area_*": False, "night_falls": "{value} {fall|falls}; {other}", "age": False}
    assert reasons_of(values, reasons=stated) == ["2 falls, {other}"]


def test_a_procedure_has_the_name_of_its_category():
    assert procedure_title("icd9cm", "8154") == procedure_title("icd10", "0SRC0J9") == "Arthroplasty knee"
    assert procedure_title("cpt", "8154") is None
