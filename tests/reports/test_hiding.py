import polars as pl

from readmit_dag.reports import hiding
from readmit_dag.reports.flow import flow_boxes
from readmit_dag.reports.hiding import HIDDEN, hide_small_counts


def test_any_table_loses_a_small_count_its_rate_and_a_line_that_would_give_it_away():
    table = pl.DataFrame(
        {"unit": ["a", "b", "c"], "window_days": 7, "seen": [400, 90, 200], "back": [50, 3, 20], "rate": 0.1}
    )
    assert [tuple(row.values()) for row in hide_small_counts(table)] == [
        ("a", 7, 400, 50, 0.1),
        ("b", 7, HIDDEN, HIDDEN, HIDDEN),
        ("c", 7, HIDDEN, HIDDEN, HIDDEN),
    ]


def test_a_small_rest_is_a_small_count():
    assert hide_small_counts(pl.DataFrame({"seen": 40, "back": 38})) == [{"seen": HIDDEN, "back": HIDDEN}]


def test_the_rows_staged_are_hidden_with_a_few_rejected_rows():
    row = {
        "table_name": "patients",
        "read": 500,
        "staged": 477,
        "duplicate": 20,
        "superseded": 0,
        "rejected": 3,
    }
    assert hiding.row_account(row) == row | {"staged": HIDDEN, "rejected": HIDDEN}


def test_one_small_reason_for_rejection_does_not_follow_from_the_others():
    findings = pl.DataFrame(
        {"table_name": "t", "severity": ["error"] * 3 + ["warning"] * 2, "rows": [90, 22, 3, 15, 4]}
    )
    assert [row["rows"] for row in hiding.findings(findings)] == [90, HIDDEN, HIDDEN, 15, "fewer than 11"]


def test_a_few_rows_without_an_outcome_do_not_follow_from_the_flow_chart():
    attrition = pl.DataFrame(
        {"step": [0, 1], "criterion": ["All", "Adult"], "episodes": [900, 504], "patients": [700, 404]}
    )
    boxes = flow_boxes(attrition, {"episodes": 504, "labelled": 500, "labelled_patients": 400})
    assert [(box.criteria, box.episodes, box.patients) for box in boxes] == [
        (["All"], 900, 700),
        (["Adult", "With a known outcome"], 500, 400),
    ]
