"""What a study's page says of observed over expected."""

import polars as pl

from readmit_dag.evaluation.ratios import limits
from readmit_dag.reports import ratio_charts
from readmit_dag.reports.findings import Finding
from readmit_dag.reports.formats import number
from readmit_dag.reports.results import Results, Row
from readmit_dag.results.adjusted_rates import PROVIDERS

_MOST_NAMED = 5


def _with_signals(rates: pl.DataFrame) -> pl.DataFrame:
    """`signal` is 1 above the 95% limits and 2 above the 99.8% ones, and negative below them."""
    ratios, signal = rates["ratio"].to_numpy(), 0
    for level in ratio_charts.LEVELS.values():
        low, high = limits(rates["precision"].to_numpy(), level)
        signal += (ratios > high).astype(int) - (ratios < low)
    return rates.with_columns(signal=signal)


def _findings(providers: pl.DataFrame, events: str) -> list[Finding]:
    """Only the 99.8% limits count here, since one in twenty falls outside the others by chance."""
    if providers.is_empty():
        return []
    sentences = []
    for signal, amount in ((2, "More"), (-2, "Fewer")):
        found = providers.filter(signal=signal).sort(pl.col("ratio") * signal, descending=True).to_dicts()
        names = [f"{row['by']} {row['level']} ({number(row['ratio'], 2)} times)" for row in found]
        more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        if names:
            sentences.append(
                f"{amount} {events} than case mix predicts: {', '.join(names[:_MOST_NAMED])}{more}."
            )
    compared = " or ".join(", ".join(providers["by"].unique(maintain_order=True)).rsplit(", ", 1))
    usual = f"No {compared} has clearly more or fewer {events} than its case mix predicts."
    return [Finding("Against expected", " ".join(sentences) or usual)]


def rates_section(results: Results) -> tuple[Row | None, list[Finding]]:
    """The section's figures, and its line for the first screen."""
    if "shared_rates" not in results.tables:
        return None, []
    rates, events = _with_signals(results.tables["shared_rates"]), results.study["event_noun"]
    providers, periods = rates.filter(pl.col("by").is_in(PROVIDERS)), rates.drop_nulls("first_month")
    section = {
        "funnels": [
            {"by": by, "chart": ratio_charts.funnel(rows, by), "rows": rows.to_dicts()}
            for (by,), rows in providers.group_by("by", maintain_order=True)
        ],
        "trends": [
            {"level": level, "chart": ratio_charts.control(rows, level), "rows": rows.to_dicts()}
            for (_, level), rows in periods.group_by("by", "level", maintain_order=True)
        ],
    }
    return section, _findings(providers, events)
