"""The pediatric recipe on real visits, at standard effort, through `readmit run`."""

import pytest

from readmit_dag.studies.small_rule import SmallRule
from tests.support import example, readmit, warehouse

pytestmark = pytest.mark.acceptance


def test_a_rule_of_ten_factors_nearly_matches_logistic_regression_on_all(tmp_path):
    project = example("nhamcs", tmp_path)
    print(readmit("run", project, "--study", "child_admission"))
    rates = "held_out_overall, held_out_non_events, held_out_events, held_out_events_few, reserved"
    for columns in (
        f"search, auroc, qualifying, {rates} FROM results.swarm_searches",
        f"classifier, threshold, {rates} FROM results.swarm_rivals",
    ):
        print(*warehouse(project, f"SELECT {columns}"), sep="\n")
    wanted = "metric = 'auroc' AND split = 'cv' AND subgroup IS NULL"
    aurocs = dict(warehouse(project, f"SELECT model, value FROM results.metrics WHERE {wanted}"))
    print(aurocs)
    assert aurocs["damip"] > max(aurocs["rule"], aurocs["logistic"] - 0.03)

    (folder,) = (project / "output/state/models/child_admission").iterdir()
    rule = SmallRule.load(folder)
    print(rule.features)
    assert len(rule.factors) <= 10
    assert rule.event == "admission"
