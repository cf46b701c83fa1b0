"""Which stays the rates count, who answers for them, and what their case mix is."""

from datetime import date

import polars as pl
import pytest

from readmit_dag.results.adjusted_rates import read_stays
from tests.cohorts.reading import extract_of
from tests.support import NEW_YORK, build, graph_of, write_project

pytestmark = pytest.mark.slow

STAYS = """
    id    kind       started_at        ended_at          disposition  planned  site   unit  payer     codes
    ann1  inpatient  2024-01-01 08:00  2024-01-05 10:00  home         true     East   ICU   Medicare  J441 N19
    ann2  emergency  2024-02-20 08:00  2024-02-20 12:00  home         -        East   -     Medicare  -
    ann3  emergency  2024-03-01 04:00  2024-03-01 08:00  admitted     -        East   -     Medicare  -
    ann4  inpatient  2024-03-01 08:00  2024-03-30 10:00  transferred  false    East   ICU   Medicare  I5023
    ann5  inpatient  2024-03-30 12:00  2024-04-02 10:00  home         false    West   3A    Medicaid  I5023
    ann6  inpatient  2024-04-10 08:00  2024-04-12 10:00  home         false    east   -     Medicaid  -
    bob1  inpatient  2024-12-10 08:00  2024-12-12 10:00  home         false    East   ICU   Medicare  I5023
    bob2  inpatient  2024-12-15 08:00  2024-12-17 10:00  home         false    East   ICU   Medicare  I5023
    cal1  inpatient  2024-06-01        2024-06-01        home         false    East   ICU   Medicare  J189
    cal2  inpatient  2024-06-01        2024-06-04        home         false    East   ICU   Medicare  C787
"""


def stays_of(folder, tables, study="readmission_30d"):
    graph = graph_of(write_project(folder, f'{NEW_YORK}studies = ["{study}"]', **tables))
    return {
        row["encounter_id"]: row for row in read_stays(build(graph.studies[study].cohort).output).to_dicts()
    }


@pytest.fixture(scope="module")
def stays(tmp_path_factory):
    return stays_of(tmp_path_factory.mktemp("rates"), extract_of(STAYS))


def part(row, *names):
    return tuple(row[name] for name in names)


def test_a_stay_whose_window_is_open_is_out_even_if_the_patient_is_back(stays):
    assert not {"bob1", "bob2"} & stays.keys()


def test_after_a_transfer_the_discharging_site_gets_the_stay_in_the_month_of_discharge(stays):
    found = part(stays["ann4"], "site", "unit", "payer", "month", "label")
    assert found == ("West", "3A", "Medicaid", date(2024, 4, 1), 1)
    assert part(stays["ann6"], "site", "unit") == ("East", None)


@pytest.mark.scenario
def test_table_one_counts_a_transfer_where_the_rates_do(tmp_path):
    lines = ["id  kind  started_at  ended_at  disposition  site"]
    for number in range(30):
        name, site = "p" * (number + 1), "East" if number < 15 else "West"
        lines.append(f"{name}2  inpatient  2024-03-03 12:00  2024-03-05 10:00  home  {site}")
    lines.append("p1  inpatient  2024-03-01 08:00  2024-03-03 10:00  transferred  West")
    graph = graph_of(
        write_project(tmp_path, f'{NEW_YORK}studies = ["readmission_30d"]', **extract_of("\n".join(lines)))
    )
    folder = build(graph.studies["readmission_30d"].evaluation).folder
    table = pl.read_parquet(folder / "results/table_one.parquet").filter(feature="site")
    assert dict(table.select("level", "rows").rows()) == {"East": 15, "West": 15}


def test_the_case_mix(stays):
    names = "admission", "category", "condition", "days_since_stays", "days_since_visits"
    assert part(stays["ann1"], *names) == ("planned", "127", "COPD", [], [])
    assert part(stays["ann4"], *names) == ("emergency", "108", "Heart failure", [56], [10])
    assert part(stays["ann6"], *names) == ("direct", None, None, [8, 96], [50])
    assert sorted((each["is_own"], each["days_before"]) for each in stays["ann4"]["comorbidities"]) == [
        (False, 56),
        (False, 56),
        (True, None),
    ]


def test_a_return_is_never_history(stays):
    assert part(stays["cal1"], "days_since_stays", "comorbidities") == ([], [])


def test_history_begins_when_the_site_does_and_not_at_a_stray_record(tmp_path):
    lines = [
        "id  kind  started_at  ended_at  disposition  site",
        "old1  inpatient  2019-05-01  2019-05-03  home  A",
    ]
    for site, month in (("A", "01"), ("A", "07"), ("B", "07")):
        lines += [
            f"{site}{month}{name}1  inpatient  2024-{month}-1{day}  2024-{month}-2{day}  home  {site}"
            for day, name in enumerate("abcdef")
        ]
    stays = stays_of(tmp_path, extract_of("\n".join(lines)))
    assert [stays[name]["history_days"] for name in ("old1", "A01f1", "A07a1", "B07f1")] == [0, 0, 172, 0]


def test_a_study_with_windows_has_each_stay_once(tmp_path):
    stays = stays_of(tmp_path, extract_of(STAYS), "heart_failure_windows")
    assert [part(row, "encounter_id", "label") for row in stays.values()] == [("ann4", 1)]
