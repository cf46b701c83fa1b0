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
    assert pl.read_parquet(cohort.output.file).sort("encounter_id")["label"].to_list() == [1, 0, 0, None]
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
        (VISITS, 'label = "days"', "under missing"),
        (
            VISITS,
            'label = "bak = 1"\nid = "visit"',
            r"own\.toml: table: visits\.csv has no column .bak.\. Did you mean",
        ),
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


def labels(folder, cells, label, further=""):
    lines = "".join(f"{number},70,{cell}\n" for number, cell in enumerate(cells.split("|")))
    header = "visit,age,back,planned\n" if "," in cells else "visit,age,back\n"
    cohort = prepared(folder, header + lines, f'id = "visit"\nlabel = "{label}"\n{further}')
    return pl.read_parquet(cohort.output.file).sort("encounter_id")["label"].to_list()


@pytest.mark.parametrize(
    "label",
    ["back", "back = 'Y'", "back <> 'N'", "CASE WHEN back = 'Y' THEN 1 ELSE 0 END", "(back = 'y') IS true"],
)
def test_a_label_that_is_not_known_never_becomes_0(tmp_path, label):
    found = labels(tmp_path, "Y|N|None|nan|Unknown|?|NA||U", label, 'missing = ["U"]')
    assert found == [1, 0, *[None] * 7]


@pytest.mark.parametrize(
    ("cells", "label", "expected"),
    [
        ("1|0|None", "if(back = 1, 1, 0)", [1, 0, None]),
        ("<30|>30|NO|Not recorded", "if(back = '<30', 1, 0)", [1, 0, 0, None]),
        ("3|45||None|pending", "CASE WHEN back <= 30 THEN 1 ELSE 0 END", [1, 0, 0, 0, None]),
        ("2024-03-01||NaT|unknown", "back IS NOT NULL", [1, 0, 0, None]),
        ("Y|N||None", "coalesce(back, 'N') = 'Y'", [1, 0, 0, None]),
        ("urgent|None", "back <> 'none'", [1, 0]),
        ("Y,N|N,None|Y,None|Y,Y|None,None", "if(back = 'Y' AND planned = 'N', 1, 0)", [1, 0, None, 0, None]),
    ],
)
def test_a_label_is_unknown_only_where_it_depends_on_an_unknown_cell(tmp_path, cells, label, expected):
    assert labels(tmp_path, cells, label) == expected


@pytest.mark.parametrize(
    ("cells", "message"), [("Y|None", '"None" in 1 rows'), ("Y|N|U", "neither yes nor no")]
)
def test_a_value_that_may_mean_no_or_unknown_stops_the_study(tmp_path, cells, message):
    with pytest.raises(ReadmitError, match=f"{message}.*under missing"):
        labels(tmp_path / "all", cells, "back = 'Y'")
    assert labels(tmp_path / "chosen", cells, "back = 'Y'", 'where = "visit = 0"') == [1]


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
        pl.read_parquet(first.output.file)
        .sort("encounter_id")
        .equals(pl.read_parquet(second.output.file).sort("encounter_id"))
    )
