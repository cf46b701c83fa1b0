"""The methods in words, in the order of TRIPOD+AI's items (Collins et al. 2024)."""

from collections.abc import Iterator

import polars as pl

from readmit_dag.cohorts.outcomes import outcome_of
from readmit_dag.evaluation.disclosure import shown
from readmit_dag.features.table import FeatureTable
from readmit_dag.registry.records import ModelRecord
from readmit_dag.settings.codes import Codes
from readmit_dag.settings.study import Study
from readmit_dag.storage.summaries import Summary

# The checklist's item, its topic, and what was done.
Item = tuple[str, str, str]
_SYSTEMS = {
    "icd9": "ICD-9",
    "icd10": "ICD-10",
    "snomed": "SNOMED",
    "other": "other codes",
    "ccs": "CCS",
    "icd9_ccs": "CCS in ICD-9",
    "icd10_ccs": "CCS in ICD-10",
}
_PARTS = {
    "principal": "a principal diagnosis",
    "diagnoses": "any diagnosis",
    "procedures": "a procedure",
    "without_diagnoses": "no excluded diagnosis",
}
_MOST_CODES = 60


def _source(features: FeatureTable, headline: Summary) -> str:
    extract, study, project = headline["extract"][:8], features.study, features.cohort.project
    if study.table:
        return f"A prepared table, with content hash {extract}."
    dates = "shifted" if project.source.is_shifted else f"in the time zone {project.settings.timezone}"
    ends = f" It ends on {headline['as_of']}." if headline["as_of"] else ""
    made = "A simulated extract" if headline["is_simulated"] else "An extract of health records"
    return f"{made} in the {project.source.format} format, with hash {extract}. Its dates are {dates}.{ends}"


def _listed(codes: Codes) -> str:
    def shortened(entries: tuple[object, ...]) -> str:
        more = len(entries) - _MOST_CODES
        return ", ".join(map(str, entries[:_MOST_CODES])) + f" and {more} more in the study's file" * (
            more > 0
        )

    return "; ".join(
        f"{_SYSTEMS[key]} {shortened(entries)}" for key, entries in codes if entries and key in _SYSTEMS
    )


def _eligibility(study: Study) -> str:
    if study.table or not study.cohort:
        return "The rows of the table" + (
            f" where {study.table.where}." if study.table and study.table.where else "."
        )
    text = "The criteria are those of the flow chart. Overlapping encounters are one episode"
    text += ", and so are stays joined by a transfer." if study.cohort.transfers == "merge" else "."
    cohort = study.cohort
    for name, codes in (
        (cohort.condition, cohort.diagnoses),
        (cohort.treatment, cohort.procedures),
        (cohort.without_condition, cohort.without_diagnoses),
        (cohort.without_treatment, cohort.without_procedures),
    ):
        if codes:
            text += f" Codes for {name}: {_listed(codes)}."
    for combination in cohort.also:
        parts = (f"{_PARTS[key]} ({_listed(codes)})" for key, codes in combination if codes)
        text += f" An episode also qualifies with {' and '.join(parts)}."
    return text + (" A matching chief complaint also qualifies." if study.cohort.complaints else "")


def _predictors(features: FeatureTable) -> str:
    study, count = features.study, len(features.names)
    if study.table or not study.cohort:
        return f"{count} columns of the table. When each became known could not be checked."
    families = ", ".join(
        family.replace("_", " ").replace("lace", "LACE").replace("hospital", "HOSPITAL")
        for family in study.features.families
    )
    moment = "at triage" if study.cohort.predicted_at == "triage" else "at the end of the episode"
    if study.windows and len(study.checkpoints) > 1:
        days = ", ".join(str(day) for day in study.checkpoints if day)
        moment = (
            f"at discharge and at landmarks {days} days after it, for the windows still open. A landmark "
            "takes in those without an event so far, and its label is an event in the rest of the window"
        )
    return (
        f"{count} features ({families}). Each uses only what was known when the prediction is made, {moment}."
    )


def _of_data(features: FeatureTable, headline: Summary) -> Iterator[Item]:
    study = features.study
    yield "5", "Data", _source(features, headline)
    yield "6b", "Participants", _eligibility(study)
    if study.table:
        yield "7", "Preparation", "Stray marks in columns of numbers became missing values."
        yield "8a", "Outcome", f"The label is 1 where {study.table.label}."
    else:
        cleaning = "Duplicates were dropped, invalid rows rejected, and impossible measurements made missing."
        yield "7", "Preparation", f"{cleaning} The page on data quality counts each."
        has_window = outcome_of(study).window_hours
        known = " It is known only where the whole window lies within follow-up." if has_window else ""
        yield "8a", "Outcome", headline["outcome"] + known
    yield "9", "Predictors", _predictors(features)


def _gaps(encodings: list[str]) -> str:
    if encodings == ["sparse"]:
        return (
            "Not imputed: the model learns what a missing number means. "
            "Where fewer than 11 training patients lack it, it is taken to be the median."
        )
    if encodings == ["compact"]:
        return "Imputed from each fold's training rows, with no flag for a gap."
    but = ", except in the voters that have one column for each feature" if "compact" in encodings else ""
    sparse = " The boosting and spline voters learn what a gap means instead." * ("sparse" in encodings)
    return f"Imputed from each fold's training rows, with a flag for each gap{but}.{sparse}"


def _handling(encodings: list[str]) -> str:
    usual = (
        "Categories seen in fewer than 11 patients were pooled, and numbers standardised, inside each fold."
    )
    sparse = (
        "Inside each fold, numbers became ranks, and categories, codes and texts became flags, as did their "
        "words, prefixes and AHRQ's categories. A flag of fewer than 11 patients was dropped."
    )
    if "sparse" not in encodings:
        return usual
    return sparse if len(encodings) == 1 else f"{usual} For the boosting and spline voters: {sparse}"


def _wider(study: Study, record: ModelRecord) -> str:
    if not (count := record.get("wider_rows")):
        return ""
    which = "the table" if study.table else "other episodes of the same kind"
    return (
        f" The model also learned from further rows of {which}, outside the cohort: {shown(count)}. "
        "None was a held-out patient's or, in a fold, a validation patient's. "
        "It was chosen, calibrated and judged on the cohort alone."
    )


def _of_development(study: Study, record: ModelRecord, size: Summary) -> Iterator[Item]:
    chosen = record["candidates"][record["chosen"]]
    rows = (
        "The rows of a random sample of the eligible patients"
        if record["is_sampled"]
        else "All eligible rows"
    )
    competing = sum(found["competes"] for found in record["candidates"].values())
    averaged = " (within each checkpoint and window, averaged by events)" if study.windows else ""
    yield (
        "10",
        "Sample size",
        f"{rows} with a known outcome, of which {size['rows']:,} were for training. For an unpenalised "
        f"regression with the model's {size['parameters']:,} parameters, the criteria of Riley et al. "
        f"ask for {size['rows_needed']:,}.{_wider(study, record)}",
    )
    yield "11", "Missing data", f"{_gaps(record['encodings'])} A missing category is a level."
    yield (
        "12a",
        "Partition",
        f"A fifth of the patients were held out by a hash of their id (seed {study.seed}). "
        "Nothing was chosen on them, with one exception: a retrained model is compared on the latest "
        "of them with the model in service, before it replaces that. "
        f"The rest made {record['folds']} folds, grouped by patient and stratified.",
    )
    yield "12b", "Predictor handling", _handling(record["encodings"])
    # A vote's settings are the weights of other candidates.
    titles = {name: f"the weight of “{found['title']}”" for name, found in record["candidates"].items()}
    settings = ", ".join(
        f"{titles.get(name, name)} = {value}" for name, value in chosen["parameters"].items()
    )
    yield (
        "12c",
        "Model",
        f"Of {competing} competing candidates, the simplest within one paired standard error "
        f"of the best out-of-fold AUROC{averaged} was chosen: {chosen['title']}."
        + (f" Its settings are {settings}." if settings else ""),
    )


def _threshold(aim: Summary) -> str:
    if aim["share"]:
        return f"to flag {aim['share']:.0%} of rows"
    return f"for a sensitivity of {aim['sensitivity']:.0%}" if aim["sensitivity"] else "by Youden's index"


def _adjusted(record: ModelRecord) -> str:
    if not record.get("is_calibrated_as_refitted"):
        return ""
    return " The sigmoid was then adjusted to the scale of the model that was refitted on all of them."


def _of_judging(features: FeatureTable, record: ModelRecord, is_validation: bool) -> Iterator[Item]:
    resamples = features.cohort.project.effort.resamples
    yield (
        "12e",
        "Performance",
        "AUROC, average precision (AUPRC), Brier score, calibration slope and intercept, and net benefit. "
        f"Held-out intervals are percentiles of {resamples:,} resamples of patients, "
        "paired between models.",
    )
    if is_validation:
        yield "12f", "Updating", "None. The model, its calibration and its threshold are as they were saved."
    else:
        yield (
            "13",
            "Class imbalance",
            "Any rebalancing was of training rows only, and is undone by calibration.",
        )
    yield "14", "Fairness", "Performance is given by sex, age, race, payer and site, where the data allow."
    yield (
        "15",
        "Output",
        "A risk, calibrated by a sigmoid. The sigmoid, and the threshold "
        f"({_threshold(record['threshold_aim'])}), come from out-of-fold predictions "
        f"on the training patients.{_adjusted(record)}",
    )
    libraries = ", ".join(
        f"{name} {found}" for name, found in record["software"].items() if name != "readmit-dag"
    )
    yield (
        "22",
        "The model",
        f"Saved as {record['model_id']}, trained on {record['trained_at'][:10]} at {record['effort']} effort "
        f"with {libraries}.",
    )


def methods(
    features: FeatureTable, record: ModelRecord | None, headline: Summary, sample_size: pl.DataFrame | None
) -> Iterator[Item]:
    yield from _of_data(features, headline)
    if record and sample_size is not None:
        yield from _of_development(features.study, record, sample_size.row(0, named=True))
    if record:
        yield from _of_judging(features, record, headline["is_validation"])
