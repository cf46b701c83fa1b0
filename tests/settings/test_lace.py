"""Any study of discharges has LACE as its simple rule."""

import pytest

from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study, own_studies
from readmit_dag.training.candidates import CandidateSet
from tests.support import write_files

OWN = 'cohort.kind = "inpatient"\noutcome = { days = 30, kinds = ["inpatient"] }\n'


@pytest.mark.parametrize(
    ("text", "rule", "others"),
    [
        (OWN, ("lace",), ("age",)),
        (f'{OWN}features.families = ["demographics", "lace"]', ("lace",), ("age", "lace")),
        (f'{OWN}features.encounter_columns.lace.known = "end"', ("lace",), ("age", "lace")),
        ('extends = "heart_failure_30d"\nfeatures.families = ["demographics"]', ("lace",), ("age",)),
        ('extends = "ed_revisit_72h"\ncohort.kind = "inpatient"', ("lace",), ("age",)),
        (f'{OWN}feature_sets.rule = ["age"]', ("age",), ("age",)),
        (f"{OWN}feature_sets.rule = []", None, ("age",)),
        (OWN.replace('kind = "inpatient"', 'kind = "emergency"'), None, ("age",)),
    ],
)
def test_the_rule_and_what_the_other_candidates_read(tmp_path, text, rule, others):
    study = load_study("own", own_studies(write_files(tmp_path, {"studies/own.toml": text})))
    has_lace = [*study.features.families, *study.features.encounter_columns].count("lace")
    candidates = CandidateSet(study, EFFORTS["quick"], ["age", *["lace"] * has_lace])
    assert (candidates.preparation("rule")[0] if "rule" in candidates.by_name else None) == rule
    assert candidates.preparation("logistic")[0] == others
