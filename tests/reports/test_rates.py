"""Observed against expected, from an extract to the page, in a study too small for a prediction model."""

import re

import openpyxl
import pytest
from markupsafe import escape

from tests.cohorts.reading import extract_of
from tests.support import NEW_YORK, ROOT, readmit, warehouse, write_project

pytestmark = pytest.mark.slow

WORSE, BETTER, TINY = "<script>alert(1)</script>", "=1+1", "Annex"
# Each unit's patients who return, and those who don't.
UNITS = {WORSE: (26, 20), BETTER: (12, 150), TINY: (1, 2)}
EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/rates.md").read_text(), re.DOTALL))


def encounters():
    """A patient returns once, to die in hospital, so that the return is no stay of the study."""
    yield "id  kind  started_at  ended_at  disposition  planned  unit  codes"
    for letter, (unit, (back, well)) in zip("abc", UNITS.items(), strict=True):
        for number in range(back + well):
            patient, month = f"{letter}{number}x", f"2024-0{2 + number % 2 * 3}"
            yield f"{patient}1  inpatient  {month}-01  {month}-04  home  {patient == 'b99x'}  {unit}  I5023"
            if number < back:
                yield f"{patient}2  inpatient  {month}-11  {month}-14  died  false  {unit}  I5023"


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    tables = extract_of("\n".join(encounters()))
    # The tiny unit's last patient is deleted.
    header, *patients = tables["patients"].splitlines()
    lines = [f"{header},deleted", *(f"{line},{line.startswith('c2x')}" for line in patients)]
    folder = tmp_path_factory.mktemp("rates") / "readmit-demo"
    write_project(
        folder, f'{NEW_YORK}studies = ["readmission_30d"]', **tables | {"patients": "\n".join(lines)}
    )
    readmit("run", folder)
    return folder


@pytest.mark.scenario
def test_the_manuals_query_finds_the_worse_unit_without_a_prediction_model(hospital):
    assert warehouse(hospital, "SELECT status FROM results.provenance") == [("too_few_events",)]
    units = {unit: figures for unit, *figures in warehouse(hospital, EXAMPLES["sql"])}
    assert {unit: tuple(each[:2]) for unit, each in units.items()} == {
        WORSE: (46, 26),
        BETTER: (162, 12),
        TINY: (2, 1),
    }
    *_, ratio, low, _ = units[WORSE]
    # The patients are all alike, so every stay is expected to have the overall rate.
    assert ratio == pytest.approx((26 / 46) / (39 / 210), rel=0.05)
    assert low > 2


@pytest.mark.scenario
def test_the_manuals_python_gives_a_conditions_quarters(hospital, monkeypatch):
    monkeypatch.chdir(hospital.parent)
    exec(EXAMPLES["python"], names := {})
    assert [(str(period), stays) for period, stays in names["trend"].select("period", "stays").rows()] == [
        ("2024-01-01", 105),
        ("2024-04-01", 105),
    ]


@pytest.mark.scenario
def test_the_page_and_the_workbook_pool_the_tiny_unit_and_keep_names_as_text(hospital):
    page = (hospital / "output/current/reports/readmission_30d.html").read_text()
    assert f"than case mix predicts: unit {escape(WORSE)} and others" in page
    assert re.findall(r'aria-label="((?:Funnel|Control)[^"]*)"', page) == [
        "Funnel plot by unit",
        "Control chart: all",
    ]
    assert WORSE not in page
    assert TINY not in page
    book = openpyxl.load_workbook(hospital / "output/current/reports/results.xlsx")
    assert [name for name in ("rates", "shared_rates") if name in book] == ["rates"]
    units = [row for row in book["rates"].rows if row[1].value == "unit"]
    assert [(row[2].value, row[2].data_type, row[5].value) for row in units] == [
        (f"{WORSE} and others", "s", 48),
        (BETTER, "s", 162),
    ]


def test_without_rates_the_warehouse_has_an_empty_table(reported):
    assert warehouse(reported, 'SELECT count("by") FROM results.rates') == [(0,)]
