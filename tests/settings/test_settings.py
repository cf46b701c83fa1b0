import pytest

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import load_project
from tests.support import write_files, write_project


def study(folder, text, name="own"):
    return load_project(write_project(folder, studies={name: text})).studies[name]


def test_a_study_replaces_the_keys_it_states_and_inherits_the_rest(tmp_path):
    copd = study(
        tmp_path,
        """
        extends = "heart_failure_30d"
        cohort = { diagnoses = { icd10 = ["J44"] }, min_age = 40 }
        outcome = { hours = 48 }
        """,
    )
    assert (copd.cohort.diagnoses.icd9, copd.cohort.diagnoses.icd10) == ((), ("J44",))
    assert (copd.cohort.kind, copd.cohort.min_age) == ("inpatient", 40)
    assert (copd.outcome.hours, copd.outcome.days, copd.outcome.kinds) == (48, None, ("inpatient",))
    assert "heart" not in (copd.title + copd.cohort.condition).lower()


def test_new_diagnoses_drop_the_parents_complaints_too(tmp_path):
    chest = study(tmp_path, 'extends = "abdominal_revisit_72h"\ncohort.diagnoses = { icd10 = ["R07"] }')
    assert chest.cohort.complaints == ()


def test_a_file_named_like_a_built_in_study_can_extend_it(tmp_path):
    changed = study(tmp_path, 'extends = "heart_failure_30d"\ntransfers = "readmission"', "heart_failure_30d")
    assert (changed.cohort.transfers, changed.cohort.min_age) == ("readmission", 18)


def test_a_project_without_a_source_runs_only_its_own_studies_with_the_general_recipe(tmp_path):
    write_files(tmp_path, {"readmit.toml": "", "studies/own.toml": 'table = { path = "a.csv", label = "y" }'})
    (only,) = load_project(tmp_path).studies.values()
    assert {"rule", "logistic", "xgboost", "forest", "vote", "xgboost_one_sided"} <= set(only.candidates)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "heart_failure30d"', 'Did you mean "heart_failure_30d"?'),
        ('extends = "own"', 'no study "own"'),
        (
            'extends = "heart_failure_30d"\ncohort.minage = 3',
            'cohort: unknown key "minage". Did you mean "min_age"?',
        ),
        ('extends = "heart_failure_30d"\ncohort.diagnoses.icd10 = ["E10l"]', '"E10l" is no icd10 code'),
        ('extends = "heart_failure_30d"\ncohort.diagnoses.icd10 = ["I5O"]', '"I5O" is no icd10 code'),
        ('extends = "heart_failure_30d"\ncohort.diagnoses.icd9 = [428]', "valid string"),
        ('extends = "heart_failure_30d"\noutcome = { days = 3, hours = 3 }', "exactly one of"),
        ('extends = "triage_admission"\nfeatures.families = ["lace"]', "lace is not known yet at triage"),
        ('extends = "triage_admission"\ncandidates.both.vote = ["logistic", "xgb"]', 'no model "xgb"'),
        ('title = "Empty"', "a study needs extends"),
        ("title = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_study_names_the_file_and_the_way_out(tmp_path, text, message):
    with pytest.raises(SettingsError, match=r"^own\.toml") as raised:
        study(tmp_path, text)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('timezone = "America/NewYork"', 'Did you mean "America/New_York"?'),
        ('efort = "quick"', 'Did you mean "effort"?'),
        ('studies = ["triage_admision"]', 'Did you mean "triage_admission"?'),
    ],
)
def test_a_mistake_in_the_settings_names_the_nearest_valid_name(tmp_path, text, message):
    with pytest.raises(SettingsError, match=r"^readmit\.toml") as raised:
        load_project(write_project(tmp_path, settings=text))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("2024-12-31", "2025-01-01T00:00:00-05:00"),
        ("2024-12-31T00:00:00", "2024-12-31T00:00:00-05:00"),
        ("2024-11-03T01:30:00", "2024-11-03T01:30:00-05:00"),
    ],
)
def test_as_of_is_the_end_of_a_date_or_the_moment_given(tmp_path, written, moment):
    settings = f'timezone = "America/New_York"\nas_of = {written}'
    assert load_project(write_project(tmp_path, settings=settings)).as_of.isoformat() == moment


@pytest.mark.parametrize("named", ["", 'studies = ["own", "heart_failure_30d", "readmission_30d"]'])
def test_the_all_cause_study_comes_first(tmp_path, named):
    project = load_project(write_project(tmp_path, named, studies={"own": 'extends = "heart_failure_30d"'}))
    assert next(iter(project.studies)) == "readmission_30d"
    assert project.in_order(["gone", "own", "readmission_30d"]) == ["readmission_30d", "own", "gone"]


def test_a_path_that_duckdb_would_take_for_a_url_is_refused_at_once(tmp_path):
    with pytest.raises(SettingsError, match=r"Remove the \? from that path"):
        load_project(write_project(tmp_path / "which?"))
