import polars as pl

from readmit_dag.reports import hiding
from readmit_dag.reports.causes import root_causes
from readmit_dag.reports.flow import flow_boxes, withheld_counts
from readmit_dag.reports.phone_tables import for_phones


def test_causes_are_ranked_and_what_follows_from_one_is_told_with_it():
    found = [
        ("measurements", "impossible sbp", "warning", 900),
        ("measurements", "impossible glucose", "warning", 7),
        ("diagnoses", "its encounter was rejected", "error", 232),
        ("diagnoses", "missing code", "error", 300),
        ("encounters", "ends before it starts", "error", 46),
    ]
    table = pl.DataFrame(found, ["table_name", "check_name", "severity", "rows"], orient="row")
    causes = root_causes(hiding.findings(table), [{"table_name": "encounters", "read": 1000}])
    assert [(cause["name"], cause["rows"], cause["followers"]) for cause in causes] == [
        ("Ends before it starts", "46 rows", ["232 rows of diagnoses"]),
        ("Missing code", "300 rows", []),
        ("Impossible values", "over 900 rows", []),
    ]
    assert (causes[0]["share"], causes[2]["measures"]) == ("4.6%", ["glucose", "systolic pressure"])


def test_a_cause_names_the_files_of_all_its_findings():
    found = {"table_name": "measurements", "severity": "warning", "rows": 20}
    files = {"impossible dbp": "triage.csv, vitals.csv", "impossible height": "clinic.csv"}
    (cause,) = root_causes([found | {"check_name": name, "file": file} for name, file in files.items()], [])
    assert cause["file"] == "clinic.csv, triage.csv, vitals.csv"


def test_a_count_that_one_study_hides_is_hidden_in_another():
    def chart(*counts):
        steps = {
            "step": range(3),
            "criterion": ["All", "Heart failure", "Own"],
            "episodes": counts,
            "patients": counts,
        }
        return pl.DataFrame(steps), {"labelled": counts[-1], "episodes": counts[-1]}

    hiding_57, other = chart(233, 57, 50), chart(233, 57, 16)
    assert [box.episodes for box in flow_boxes(*other)] == [233, 57, 16]
    assert [box.episodes for box in flow_boxes(*other, withheld_counts(*hiding_57))] == [233, 16]


def test_a_cell_of_a_wide_table_carries_its_headings():
    head = '<tr><th></th><th colspan="2">Held out</th><th></th></tr>'
    head += "<tr><th>Site</th><th>A</th><th>B</th><th>C</th></tr>"
    row = '<tr><td colspan="2">East</td><td>1</td><td>2</td></tr>'
    labelled = '<td colspan="2">East</td><td data-label="Held out: B">1</td><td data-label="C">2</td>'
    assert labelled in for_phones(f"<table><thead>{head}</thead>{row}</table>")
