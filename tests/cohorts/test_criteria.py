"""Procedures, categories, payers, SQL conditions and the wash-out, each as a small table."""

import re

import pytest

from readmit_dag.errors import ReadmitError, SettingsError
from readmit_dag.pipeline.intake import FeasibilityStep
from readmit_dag.registry.definition import definition_of
from readmit_dag.settings.project import load_project
from tests.cohorts.reading import extract_of, labels
from tests.support import ROOT, build, graph_of, write_project

STAYS = """
    id        kind       started_at  ended_at    payer     service  planned  codes         procedures
    chain1    inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         0SRC0J9
    chain2    inpatient  2024-02-04  2024-02-06  Medicare  -        false    M17.0         0SRD0J9
    chain3    inpatient  2024-02-10  2024-02-12  MEDICAID  -        false    M17.0         0SRC0J9
    late1     inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         27447
    late2     inpatient  2024-02-05  2024-02-07  Medicare  -        false    M17.0         0SRD0J9
    hidden1   inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         0SRC0J9
    hidden2   inpatient  2024-01-10  2024-01-11  Medicare  -        true     M17.0         -
    hidden3   inpatient  2024-01-20  2024-01-22  Medicare  -        false    J18.9         -
    loose1    inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         -
    loose2    inpatient  2024-06-01  2024-06-05  Medicare  -        false    M17.0         -
    local1    inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         8154
    longer1   inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0         274470
    cancer1   inpatient  2024-01-01  2024-01-05  Medicare  -        false    M17.0 C34.90  0SRC0J9
    private1  inpatient  2024-01-01  2024-01-05  Private   -        false    M17.0         0SRC0J9
    trauma1   inpatient  2024-01-01  2024-01-05  Medicare  Trauma   false    M17.0         0SRC0J9
"""
WITHOUT_ENCOUNTER = "patient_id,code,performed_at\nloose,0SRC0J9,2024-01-05 10:00\n"
KNEES = re.search(r"# studies/knee_30d\.toml\n(.*?)```", (ROOT / "docs/cohorts.md").read_text(), re.DOTALL)[1]
CONDITIONS = {
    "of_facts": "patient_id IN (SELECT patient_id FROM facts WHERE name = 'enrolled') AND age > 70",
    "no_column": "payor = 'Medicare'",
    "no_number": "service::INTEGER > 3",
    "no_table": "patient_id IN (FROM members)",
}
STUDIES = {
    "knee_30d": KNEES,
    "no_payer": 'extends = "readmission_30d"\ncohort = { payers = ["Tricare"], procedures.ccs = [44] }',
    **{name: f'extends = "readmission_30d"\ncohort.where = "{sql}"' for name, sql in CONDITIONS.items()},
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    facts = "patient_id,name,value,known_at\nlocal,enrolled,yes,2023-01-01\n"
    files = extract_of(STAYS) | {"procedures_2": WITHOUT_ENCOUNTER, "facts": facts}
    settings = f"as_of = 2024-12-31\nstudies = {list(STUDIES)}"
    return graph_of(write_project(tmp_path_factory.mktemp("criteria"), settings, "", STUDIES, **files))


def test_day_30_is_washed_out_and_starts_no_wash_out_of_its_own(graph):
    assert labels(graph, "knee_30d", "chain", "late") == {"chain1": 1, "chain3": 0, "late1": 0, "late2": 0}


def test_a_planned_first_return_hides_a_later_one(graph):
    assert labels(graph, "knee_30d", "hidden") == {"hidden1": 0}


def test_a_procedure_counts_by_its_date_and_never_as_a_local_code(graph):
    assert labels(graph, "knee_30d", "loose", "local", "longer") == {"loose1": 0}


def test_each_criterion_is_a_step_of_the_attrition(graph):
    attrition = build(graph.studies["knee_30d"].cohort).summary["attrition"]
    assert list(attrition.items()) == [
        ("All inpatient stays", 15),
        ("With a knee replacement", 10),
        ("Has ended", 10),
        ("Payer Medicare or Medicaid", 9),
        ("Age 18 or over", 9),
        ("No cancer diagnosis", 8),
        ("Meets the study's SQL condition", 7),
        ("Left alive, not by transfer", 7),
        ("Not within 30 days after an earlier one in the study", 6),
    ]


def test_a_condition_can_read_a_table_that_nothing_else_uses(graph):
    assert labels(graph, "of_facts") == {"local1": 0}


@pytest.mark.parametrize(
    ("study", "words"),
    [("no_column", 'no column "payor"'), ("no_number", "not the number"), ("no_table", 'no table "members"')],
)
def test_a_mistake_in_a_condition_is_worded_without_values(graph, study, words):
    with pytest.raises(ReadmitError, match=f"{study}.toml: cohort.where: .*{words}") as raised:
        build(graph.studies[study].cohort)
    assert "Trauma" not in str(raised.value)


@pytest.mark.parametrize("where", ["age >", "true); DROP TABLE encounters; SELECT (1"])
def test_a_condition_is_one_expression(tmp_path, where):
    write_project(tmp_path, studies={"own": f'extends = "readmission_30d"\ncohort.where = "{where}"'})
    with pytest.raises(ReadmitError, match=r"own\.toml: cohort\.where: expected one SELECT"):
        graph_of(tmp_path)


def test_the_check_names_a_payer_or_procedure_that_the_extract_lacks(graph):
    missing = build(FeasibilityStep(graph.checked)).summary
    assert missing["knee_30d"] is None
    assert re.findall(r"\((.*?)\)", missing["no_payer"]) == ["procedures.code", "encounters.payer"]


@pytest.mark.slow
def test_one_patient_among_thousands_is_enough_for_a_study(tmp_path):
    files = extract_of(STAYS)
    header, *named = files["patients"].splitlines(keepends=True)
    others = (f"p{number},F,White,Widowed,1950-06-01,\n" for number in range(5000))
    write_project(tmp_path, **files | {"patients": "".join([header, *others, *named])})
    missing = build(FeasibilityStep(graph_of(tmp_path).checked)).summary
    assert missing["readmission_30d"] is None
    assert "emergency visits" in missing["ed_revisit_72h"]


def project_with(folder, lines, parent="readmission_30d"):
    return load_project(write_project(folder, studies={"own": f'extends = "{parent}"\n{lines}'}))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("cohort.diagnoses.ccs = [300]", '"300" is no CCS diagnosis category'),
        ('cohort.procedures.ccs = ["650-659"]', '"650-659" is no CCS procedure category'),
        ('cohort.procedures.icd10 = ["OSRC"]', '"OSRC" is no icd10 procedure code'),
        ('cohort.procedures.icd9 = ["0.66"]', "two digits before the dot"),
        ('cohort.also = [{ without_diagnoses.icd10 = ["I50"] }]', "list codes under principal"),
        ("cohort.without_procedures_days = 9", "needs codes under without_procedures"),
        ('cohort.where = " "', "cohort.where"),
        ("outcome = { first_return_only = true, days = [7, 30] }", "a single window"),
    ],
)
def test_a_mistaken_criterion_is_refused(tmp_path, lines, words):
    with pytest.raises(SettingsError, match=re.escape(words)):
        project_with(tmp_path, lines)


def test_new_codes_drop_what_qualified_the_parents(tmp_path):
    lines = 'cohort = { diagnoses.icd10 = ["J45"], without_diagnoses.icd10 = ["E84"] }'
    cohort = project_with(tmp_path, lines, "cms_hospital_wide").studies["own"].cohort
    assert (cohort.also, cohort.without_principal_only, cohort.principal_only) == ((), False, True)


@pytest.mark.parametrize(
    ("lines", "has_mornings"),
    [
        ("cohort.min_age = 65", True),
        ("cohort.procedures.ccs = [152]", False),
        ("mornings = true\ncohort.procedures.ccs = [152]", True),
    ],
)
def test_a_criterion_that_no_morning_knows_ends_inherited_mornings(tmp_path, lines, has_mornings):
    assert project_with(tmp_path, lines).studies["own"].mornings == has_mornings


def test_defaults_and_words_leave_a_definition_as_it_was(tmp_path):
    def definition(lines):
        project = project_with(tmp_path, lines)
        return definition_of(project, project.studies["own"])

    same = 'cohort = { washout_days = 0, treatment = "x", procedures = {} }\nwording.note = "x"'
    assert definition(same) == definition("")
    assert definition("cohort.washout_days = 1").differences([definition("")]) == {"population"}
    assert definition("outcome.first_return_only = true").differences([definition("")]) == {"question"}
