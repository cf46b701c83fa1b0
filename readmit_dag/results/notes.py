"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.cohorts.table import CohortTable
from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.records import SavedModel
from readmit_dag.settings.effort import EFFORTS


def on_data(features: FeatureTable) -> Iterator[str]:
    study = features.study
    if study.wording.note:
        yield study.wording.note
    if not study.cohort:
        return
    facts = features.cohort.summary["_notes"]
    if (study.cohort.diagnoses or study.cohort.also) and not facts["has_diagnoses"]:
        yield "The extract has no diagnoses, which this cohort is defined by."
    if facts.get("lacks_procedures"):
        yield "The extract has no procedures, so no criterion found any."
    if not facts["has_dispositions"]:
        yield "The extract has no dispositions, so they were derived from deaths and from stays after visits."
    elif facts["has_derived_dispositions"]:
        yield "Visits without a disposition got one from deaths and from stays that began within 6 hours."
    yield from outcome_of(study).notes(facts)
    yield from features.summary["_notes"]


def on_training(model: SavedModel, cohort: CohortTable) -> Iterator[str]:
    frozen = model.training_set.record
    if frozen["sampled_out"]:
        cap = EFFORTS[model.record["effort"]].max_training_rows
        yield f"Training took a random sample of patients, with at most {cap:,} rows. All rows are scored."
    if frozen["extract"] != cohort.origin.extract:
        yield "The model was trained and judged on an earlier extract. The cohort's counts are from this one."
    windows = sorted({stratum["window_days"] for stratum in model.record["thresholds"]})
    if len(windows) < len(cohort.study.windows):
        yield f"As it was trained, the model covers {' and '.join(map(str, windows))} days only."
