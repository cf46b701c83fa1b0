"""Measures come to their standard units, whether built in or declared by the project."""

import pytest

from readmit_dag.errors import SettingsError
from tests.staging.extracts import findings, project, rows, stage
from tests.support import graph_of

FERRITIN = """
[measures.ferritin]
unit = "ng/mL"
loinc = "2276-4"
max = 100000
convert = { "pmol/L" = 0.445 }
"""


def staged(folder, results, source=""):
    lines = "".join(f"p1,{result},2024-03-02 {hour:02}:30\n" for hour, result in enumerate(results))
    project(folder, source=source, measurements="patient_id,measure,value,unit,measured_at\n" + lines)
    step = stage(folder, "measurements")
    found = rows(step, "measured_at, measure, round(value, 2)")
    return [(measure, value and float(value)) for _, measure, value in found], findings(step)


def test_further_labs_are_converted_and_the_two_troponins_kept_apart(tmp_path):
    expected = {
        "1751-7,35,g/L": ("albumin", 3.5),
        "6301-6,2.5,{INR}": ("inr", 2.5),
        "INR,1.1,ratio": ("inr", 1.1),
        "2524-7,18,mg/dL": ("lactate", 2),
        "59261-8,53,mmol/mol": ("hba1c", 7),
        "HbA1c,53,": ("hba1c", None),
        "6598-7,0.04,ng/mL": ("troponin_t", 40),
        "89579-7,40,pg/mL": ("troponin_i", 40),
        "Troponin,0.003,ug/L": ("troponin", 3),
    }
    assert staged(tmp_path, expected)[0] == list(expected.values())


def test_a_declared_measure_is_read_like_a_built_in_one(tmp_path):
    results = [
        "Ferritin,20,ug/L",
        "2276-4,100,pmol/L",
        "FERR,30,",
        "ferritin,-1,",
        "ferritin,5,mg",
        "zinc,1,",
    ]
    values, found = staged(tmp_path, results, f'measurements.values.measure.ferritin = "FERR"\n{FERRITIN}')
    assert values == [*(("ferritin", value) for value in (20, 44.5, 30, None, None)), ("zinc", 1)]
    assert found == {
        "impossible ferritin": 1,
        "unknown unit of ferritin": 1,
        "a measure that no feature uses": 1,
    }
    # The files are read again when only the declaration has changed.
    assert staged(tmp_path, results, FERRITIN.replace("0.445", "0.5"))[0][1] == ("ferritin", 50)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (FERRITIN.replace("ferritin", "sodium"), '"sodium" is the measure sodium already'),
        (FERRITIN.replace("2276-4", "718-7"), '"718-7" is the measure hemoglobin already'),
        (FERRITIN.replace("100000", "-1"), "min must be below max"),
        (FERRITIN.replace("pmol/L", "NG/ML"), "name each other unit once"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(tmp_path, wrong, message):
    with pytest.raises(SettingsError, match=message):
        graph_of(project(tmp_path, source=wrong))


def test_facts_take_decimal_commas_where_the_source_says_so(tmp_path):
    facts = 'patient_id,name,value,known_at\np1,a,"1,5",2024-03-02\np1,b,"food, rent",2024-03-02\n'
    project(tmp_path, source='decimal = ","', facts=facts)
    assert rows(stage(tmp_path, "facts"), "value") == [("1.5",), ("food, rent",)]
