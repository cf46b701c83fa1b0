"""What a release adds to its studies' pages: the index, the page on data quality, and the workbook."""

import re
from pathlib import Path

import polars as pl

from readmit_dag.features.vocabulary import finding_in_words
from readmit_dag.reports import hiding
from readmit_dag.reports.causes import root_causes
from readmit_dag.reports.flow import Box, flow_boxes, withheld_counts
from readmit_dag.reports.pages import render
from readmit_dag.reports.phone_tables import for_phones
from readmit_dag.reports.results import Row
from readmit_dag.reports.workbook import write_workbook

WORKBOOK_FILE = "results.xlsx"
_FLOW = re.compile("<!-- flow -->.*<!-- end of flow -->", re.DOTALL)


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


def _flows(results: dict[str, pl.DataFrame], folder: Path) -> dict[str, list[Box]]:
    """Each study's chart, without what another's hides. Where that is less, its page is given this one."""
    studies = {study["study"]: study for study in results["studies"].to_dicts()}
    steps = {name: results["attrition"].filter(study=name) for name in studies}
    withheld = {count for name, study in studies.items() for count in withheld_counts(steps[name], study)}
    flows = {name: flow_boxes(steps[name], study, withheld) for name, study in studies.items()}
    for name, flow in flows.items():
        if flow != flow_boxes(steps[name], studies[name]):
            page = folder / f"{name}.html"
            chart = render("study/flow.html", flow=flow)
            text = chart.join(_FLOW.split(page.read_text(encoding="utf-8")))
            # The page is a hard link to the store's, which must stay as it is.
            page.unlink()
            page.write_text(text, encoding="utf-8")
    return flows


def _with_titles(table: pl.DataFrame, results: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """A candidate's title beside its name."""
    if "model" not in table or "model_title" in table or "competes" in table or "candidates" not in results:
        return table
    titles = results["candidates"].select("study", "model", model_title="title")
    found = table.join(titles, ["study", "model"], "left", maintain_order="left")["model_title"]
    return table.clone().insert_column(table.get_column_index("model") + 1, found)


def _sheets(results: dict[str, pl.DataFrame], flows: dict[str, list[Box]]) -> dict[str, list[Row]]:
    studies = results["studies"].to_dicts()
    own_rule = {
        "studies": [hiding.study_counts(study) for study in studies],
        "attrition": [
            {"study": name, "criteria": "; ".join(box.criteria)}
            | {
                key: hiding.HIDDEN if vars(box)[key] is None else vars(box)[key]
                for key in ("episodes", "patients")
            }
            for name, flow in flows.items()
            for box in flow
        ],
        # The warehouse's `rates` hide nothing. Their pooled twin takes their place.
        "rates": results["shared_rates"].to_dicts() if "shared_rates" in results else [],
        "shared_rates": [],
    }
    return own_rule | {
        name: [
            row
            for part in (table.partition_by("study") if "study" in table else [table])
            for row in hiding.hide_small_counts(_with_titles(part, results))
        ]
        for name, table in results.items()
        if name not in own_rule
    }


def write_overview(
    folder: Path,
    units: dict[str, Row],
    unused: list[str],
    ends_at: str | None,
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
    causes = root_causes(hiding.findings(quality["findings"]), of_quality["row_counts"])
    for page in ("index.html", "data-quality.html"):
        text = render(
            page,
            units=units,
            studies=studies,
            unused=unused,
            ends_at=ends_at,
            causes=causes,
            **marks,
            **of_quality,
        )
        (folder / page).write_text(for_phones(text), encoding="utf-8")
    sheets = _sheets(results, _flows(results, folder)) | {
        f"quality_{name}": rows for name, rows in of_quality.items()
    }
    write_workbook(folder / WORKBOOK_FILE, sheets, marks["is_simulated"])
