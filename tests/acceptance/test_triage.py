"""The triage paper's network on NHAMCS, at standard effort, through `readmit run`."""

import numpy as np
import polars as pl
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.acceptance import baselines
from tests.support import example, readmit, warehouse

pytestmark = pytest.mark.acceptance

STUDY = "triage_admission"
NUMBERS = ["age", "history_score"]
NUMBERS += [f"{name}_last" for name in ("temperature", "heart_rate", "respiratory_rate", "sbp", "dbp")]


def ten_inputs(project):
    names = ["encounter_id", *NUMBERS, "mean_pressure_last", "complaint"]
    found = warehouse(project, f"SELECT {', '.join(names)}, (sex = 'male')::INTEGER FROM features.{STUDY}")
    return pl.DataFrame(found, [*names, "is_male"], orient="row", infer_schema_length=None)


def test_the_network_matches_scikit_learns_and_the_chosen_model_beats_it(tmp_path):
    project = example("nhamcs", tmp_path)
    print(readmit("run", project, "--study", STUDY))
    assert warehouse(project, f"SELECT count_if(died_in_hospital) FROM cohorts.{STUDY}") == [(22,)]
    rows, inputs = baselines.training_rows(project, STUDY), ten_inputs(project)
    network, chosen = (baselines.product_auroc(project, STUDY, rows, name) for name in ("network", None))
    np.random.seed(0)
    theirs = [
        baselines.cross_validated(
            make_pipeline(baselines.plain_encoder(inputs), StandardScaler(), model), rows, inputs
        )
        for model in (
            MLPClassifier((100, 12), early_stopping=True, random_state=0),
            # Its early stopping watches accuracy, which barely moves at 12% admitted. A penalty does better.
            MLPClassifier((100, 12), alpha=0.1, random_state=0),
        )
    ]
    print(f"mean AUROC: network {network:.4f}, MLPClassifier {np.round(theirs, 4)}, chosen {chosen:.4f}")
    assert network >= max(theirs) - 0.005
    assert chosen > max(network, *theirs)
