"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator

from readmit_dag.etl.cohorts import CohortStep
from readmit_dag.evaluation.disclosure import shown
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.studies.training import Model


def on_labels(step: CohortStep) -> Iterator[str]:
    cohort, outcome, facts = step.study.cohort, step.study.outcome, step.summary["_notes"]
    if not (cohort and outcome):
        return
    if cohort.diagnoses.ranges() and not facts["has_diagnoses"]:
        yield "The extract has no diagnoses, which this cohort is defined by."
    if not facts["has_dispositions"]:
        yield "The extract has no dispositions, so they were derived from deaths and from stays after visits."
    if outcome.admitted:
        return
    if step.project.source.is_shifted:
        yield "Dates are shifted, so follow-up counts as complete."
    elif facts["follow_up_ends"]:
        yield f"Follow-up ends on {facts['follow_up_ends']}. A window that is open then has no label."
    if outcome.hours and not facts["has_times"]:
        yield f"The extract has dates without times, so the window is {outcome.hours // 24} calendar days."
    yield "Returns to hospitals outside the extract are not seen."
    if cohort.kind == "inpatient":
        yield "This is a prediction cohort, not CMS's payment measure, so their rates differ."
    if isinstance(outcome.days, int) and not outcome.death:
        deaths = shown(facts["deaths_without_return"])
        yield f"Death without a return counts as no event. Such deaths in the window: {deaths}."


def on_training(model: Model) -> Iterator[str]:
    training = model.training
    if not training.has_enough_events:
        return
    if training.summary["sampled_out"]:
        cap = EFFORTS[model.summary["effort"]].max_training_rows
        yield f"Training took a random sample of patients, with at most {cap:,} rows. All rows are scored."
    if training.summary["extract"] != training.cohort.summary["extract"]:
        yield "The model was trained and judged on an earlier extract. The cohort's counts are from this one."
    windows = sorted({stratum["window_days"] for stratum in model.summary["thresholds"]})
    if len(windows) < len(model.study.windows):
        yield f"As it was trained, the model covers {' and '.join(map(str, windows))} days only."
