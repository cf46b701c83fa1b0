"""Features that come from running totals, against a look at every row for every visit."""

import random
from datetime import UTC, datetime

import pytest

from tests.cohorts.histories import DAY, HOUR, MINUTE, as_text
from tests.cohorts.reading import features_of
from tests.support import graph_of, write_project

YEAR = 365 * DAY
STUDY = """
    extends = "ed_revisit_72h"
    [features]
    families = ["medications", "procedures", "measurements", "facts", "before_stay", "during_stay"]
"""


def history(patient):
    """Visits, and rows at the edges of their visits and years. A row may name any visit, or none."""
    chance, first = random.Random(patient), datetime(2021, 1, 1, 9, 7, tzinfo=UTC)
    starts = [first + day * DAY for day in chance.sample([0, 2, 4, 300, 365, 367, 369, 730, 732], 6)]
    visits = [
        {
            "encounter_id": f"{patient}{n}",
            "started_at": start,
            "ended_at": start + chance.choice([3, 20]) * HOUR,
        }
        for n, start in enumerate(starts)
    ]
    rows = []
    for number in range(60):
        near = chance.choice(visits)
        edge = chance.choice([near["started_at"], near["ended_at"]]) - chance.choice([0, 0, 1]) * YEAR
        at = edge + chance.choice([0, 0, 1, -1, 180, -180, -1500]) * MINUTE
        named = chance.choice([near, near, chance.choice(visits), {}]).get("encounter_id", "")
        rows.append(
            {"of": named, "at": at, "known": at + chance.choice([0, 0, 50]) * HOUR, "value": 60 + number}
        )
    return visits, rows


def expected(visit, rows):
    start, end = visit["started_at"], visit["ended_at"]

    def is_own(row, time):
        return row[time] >= start or row["of"] == visit["encounter_id"]

    def split(time):
        year = [row for row in rows if start - YEAR <= row[time] <= end]
        own = [row for row in year if is_own(row, time)]
        return own, len(year) - len(own)

    def last(rows):
        return max(((row["at"], row["value"]) for row in rows), default=(None, None))[1]

    (orders, earlier), (labs, earlier_labs) = split("at"), split("known")
    results = [row for row in rows if row["known"] <= end]
    return {
        "medications": sorted(f"med_{row['value']}" for row in orders),
        "medication_orders": len(orders),
        "earlier_medication_orders": earlier,
        "procedure_count": len(orders),
        "earlier_imaging_count": earlier,
        "before_lab_tests": earlier_labs,
        "during_lab_tests": len(labs),
        "sodium_last": last(row for row in results if is_own(row, "at")),
        "weight_last": last(row for row in results if is_own(row, "at") or row["at"] >= end - YEAR),
        "fact_score": last(row for row in rows if row["at"] <= end),
    }


def tables_of(histories):
    tables = {
        name: [] for name in ("patients", "encounters", "medications", "procedures", "measurements", "facts")
    }
    for patient, (visits, rows) in histories.items():
        who = {"patient_id": patient}
        tables["patients"].append(who | {"birth_date": "1950-06-01", "sex": "F"})
        tables["encounters"] += [
            who | visit | {"kind": "emergency", "disposition": "home"} for visit in visits
        ]
        for row in rows:
            ids, value, at = who | {"encounter_id": row["of"]}, row["value"], row["at"]
            tables["medications"].append(ids | {"name": f"med {value}", "ordered_at": at})
            tables["procedures"].append(ids | {"code": "71046", "category": "imaging", "performed_at": at})
            tables["facts"].append(who | {"name": "score", "value": value, "known_at": at})
            result = ids | {"value": value, "measured_at": at, "resulted_at": row["known"]}
            tables["measurements"] += [result | {"measure": measure} for measure in ("sodium", "weight")]
    return {name: as_text(rows) for name, rows in tables.items()}


@pytest.mark.slow
def test_each_visit_has_what_a_look_at_every_row_gives(tmp_path):
    histories = {patient: history(patient) for patient in "abcdefghijklmnopqrstuvwxyz"}
    found = features_of(
        graph_of(write_project(tmp_path, studies={"all": STUDY}, **tables_of(histories))), "all"
    )
    for visits, rows in histories.values():
        for visit in visits:
            wanted = expected(visit, rows)
            assert {name: found[visit["encounter_id"]][name] for name in wanted} == wanted
