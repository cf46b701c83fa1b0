"""The result tables of observed over expected, which need no prediction model."""

import polars as pl

from readmit_dag.cohorts.table import CohortTable
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.results.adjusted_rates import adjusted_rates, read_stays
from readmit_dag.results.case_mix import can_fit, chance_of, expected_risks
from readmit_dag.results.shared_rates import shared_rates


def rate_tables(cohort: CohortTable, words: Vocabulary) -> dict[str, pl.DataFrame]:
    """None, unless the rows are inpatient stays from an extract, with enough events."""
    rules = cohort.study.cohort
    if not (cohort.episodes and rules and rules.kind == "inpatient" and can_fit(stays := read_stays(cohort))):
        return {}
    stays = stays.with_columns(risk=expected_risks(stays))
    chance = chance_of(stays)
    return {
        "rates": adjusted_rates(stays, chance, cohort.has_real_dates),
        "shared_rates": shared_rates(stays, chance, cohort.has_real_dates, words),
    }
