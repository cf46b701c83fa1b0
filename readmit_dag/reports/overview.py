"""What a release adds to its studies' pages: the index, the page on data quality, and the workbook."""

from dataclasses import asdict
from pathlib import Path

import polars as pl

from readmit_dag.features.vocabulary import finding_in_words
from readmit_dag.reports import hiding
from readmit_dag.reports.flow import flow_boxes
from readmit_dag.reports.pages import render
from readmit_dag.reports.results import Row
from readmit_dag.reports.workbook import write_workbook

WORKBOOK_FILE = "results.xlsx"


def _quality(tables: dict[str, pl.DataFrame]) -> dict[str, list[Row]]:
    return {
        "row_counts": [hiding.row_account(row) for row in tables["row_counts"].to_dicts() if row["read"]],
        "findings": [
            row | {"check_name": finding_in_words(row["check_name"])}
            for row in hiding.findings(tables["findings"])
        ],
        "recognised": [hiding.recognised(row) for row in tables["recognised"].to_dicts() if row["rows"]],
        "support": tables["support"].to_dicts(),
    }


def _flow(attrition: pl.DataFrame, study: Row) -> list[Row]:
    boxes = [asdict(box) for box in flow_boxes(attrition.filter(study=study["study"]), study)]
    return [
        {"study": study["study"], "criteria": "; ".join(box["criteria"])}
        | {name: hiding.HIDDEN if box[name] is None else box[name] for name in ("episodes", "patients")}
        for box in boxes
    ]


def _sheets(results: dict[str, pl.DataFrame]) -> dict[str, list[Row]]:
    studies = results["studies"].to_dicts()
    own_rule = {
        "studies": [hiding.study_counts(study) for study in studies],
        "attrition": [box for study in studies for box in _flow(results["attrition"], study)],
        # The warehouse's `rates` hide nothing. Their pooled twin takes their place.
        "rates": results["shared_rates"].to_dicts() if "shared_rates" in results else [],
        "shared_rates": [],
    }
    return own_rule | {
        name: [
            row
            for part in (table.partition_by("study") if "study" in table else [table])
            for row in hiding.hide_small_counts(part)
        ]
        for name, table in results.items()
        if name not in own_rule
    }


def write_overview(
    folder: Path,
    units: dict[str, Row],
    unused: list[str],
    results: dict[str, pl.DataFrame],
    quality: dict[str, pl.DataFrame],
) -> None:
    """`results` and `quality` are the warehouse's tables of aggregates. `unused` tables were not read."""
    studies = {
        name: unit["headline"] and hiding.study_counts(unit["headline"]) for name, unit in units.items()
    }
    headlines = list(filter(None, studies.values()))
    marks = {name: any(study[name] for study in headlines) for name in ("is_simulated", "is_validation")}
    of_quality = _quality(quality)
    for page in ("index.html", "data-quality.html"):
        text = render(page, units=units, studies=studies, unused=unused, **marks, **of_quality)
        (folder / page).write_text(text, encoding="utf-8")
    sheets = _sheets(results) | {f"quality_{name}": rows for name, rows in of_quality.items()}
    write_workbook(folder / WORKBOOK_FILE, sheets, marks["is_simulated"])
