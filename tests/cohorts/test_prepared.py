"""A prepared table, with one row per visit."""

import polars as pl
import pytest

from readmit_dag.errors import ReadmitError
from tests.support import build, graph_of, write_files

VISITS = """\
visit,person,age,ward,dx,days,back
1,a,70,1,V57,3,yes
2,a,??,2,007,4,no
3,b,55,1,E88,?,no
4,c,61,9,428,1,
"""
STUDY = """
label = "back = 'yes'"
id = "visit"
patient = "person"
"""


def prepared(folder, content=VISITS, study=STUDY, name="visits.csv"):
    files = {"readmit.toml": "", name: content, "studies/own.toml": f'[table]\npath = "{name}"\n{study}'}
    return build(graph_of(write_files(folder, files)).studies["own"].cohort)


def features(cohort):
    return pl.read_parquet(cohort.folder / "features.parquet").to_dict(as_series=False)


def test_columns_become_numbers_or_categories_and_the_label_is_never_one(tmp_path):
    cohort = prepared(tmp_path, study=STUDY + 'missing = ["?"]\ncategories = ["ward"]')
    assert features(cohort) == {
        "encounter_id": ["1", "2", "3", "4"],
        "age": [70, None, 55, 61],
        "ward": ["1", "2", "1", "9"],
        "dx": ["v57", "007", "e88", "428"],
        "days": [3, 4, None, 1],
    }
    assert pl.read_parquet(cohort.file).sort("encounter_id")["label"].to_list() == [1, 0, 0, None]
    assert [(found["check_name"], found["rows"]) for found in cohort.summary["findings"]] == [
        ("stray marks in age", 1)
    ]


def test_a_column_takes_the_name_that_it_is_given_and_a_complaint_is_never_a_number(tmp_path):
    found = features(prepared(tmp_path, study=STUDY + 'columns = { complaint = "ward", age = "days" }'))
    assert found["complaint"] == ["1", "2", "1", "9"]
    assert (found["age"], found["age_column"]) == ([3, 4, None, 1], [70, None, 55, 61])


def test_a_separator_at_the_end_of_each_line_adds_no_feature(tmp_path):
    assert list(features(prepared(tmp_path, VISITS.replace("\n", ",\n"))))[-1] == "days"


def test_where_leaves_rows_out_and_counts_them(tmp_path):
    cohort = prepared(tmp_path, study=STUDY + 'where = "ward <> 9"\nfeatures = ["Age"]')
    assert list(cohort.summary["attrition"].values()) == [4, 3]
    assert list(features(cohort)) == ["encounter_id", "age"]


@pytest.mark.parametrize(
    ("content", "study", "message"),
    [
        (VISITS + "4,d,1,1,1,1,no\n", STUDY, "1 rows repeat an id"),
        (VISITS + "5,,1,1,1,1,no\n", STUDY, "1 rows have no patient"),
        (VISITS + "5,d,1,1,1,1,no,more\n", STUDY, "The first is line 6"),
        (VISITS, STUDY + 'ignore = ["agee"]', r'table\.ignore: .* Did you mean "age"'),
        (VISITS, 'label = "days"', "Make label a comparison"),
        (VISITS, 'label = "bak = 1"\nid = "visit"', r"own\.toml: table: .*bak"),
        (VISITS.splitlines()[0], STUDY, "has no rows"),
        (
            VISITS.replace("back\n", "back\n,,years,,,days,yes/no\n"),
            'label = "back = \'yes\'"\nignore = ["age"]',
            "row of units",
        ),
        (VISITS + "Total,,186,,,8,\n", 'label = "back = \'yes\'"\nignore = ["age"]', "one of totals"),
        (VISITS.replace("back\n", "back\n,,-,,,-,\n"), STUDY, "row of units"),
    ],
    ids=range(10),
)
def test_a_fault_stops_the_study_and_says_what_to_do(tmp_path, content, study, message):
    with pytest.raises(ReadmitError, match=message):
        prepared(tmp_path, content, study)


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_rows_and_labels(tmp_path):
    study = STUDY + 'time = "seen"'
    clean = (
        "visit,person,seen,cost,back\n1,a,2024-03-14,1250.5,yes\n2,b,2024-04-02,1.125,no\n3,c,2024-04-03,7,\n"
    )
    saved = (
        "Visits;;;;\nVisit;Person;Seen;cost;Back\n1;a;14.03.2024;1.250,5;YES \n2;b;2.4.2024;1,125;No\n;;;;\n"
    )
    saved += "3;c;3.4.2024;7;NA\n"
    first, second = (
        prepared(tmp_path / "a", clean, study),
        prepared(tmp_path / "b", saved.encode("utf-16"), study),
    )
    assert features(first) == features(second)
    assert (
        pl.read_parquet(first.file)
        .sort("encounter_id")
        .equals(pl.read_parquet(second.file).sort("encounter_id"))
    )
