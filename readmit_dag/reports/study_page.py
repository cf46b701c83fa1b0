"""One study's page, from its result tables."""

import re

import polars as pl
from markupsafe import Markup

from readmit_dag.evaluation.disclosure import SMALLEST_COUNT
from readmit_dag.reports import charts
from readmit_dag.reports.flagging import flagging_section
from readmit_dag.reports.flow import flow_boxes
from readmit_dag.reports.hiding import study_counts
from readmit_dag.reports.model_sections import model_sections
from readmit_dag.reports.pages import render
from readmit_dag.reports.phone_tables import for_phones
from readmit_dag.reports.rates_section import rates_section
from readmit_dag.reports.results import Results, Row
from readmit_dag.reports.verdict import verdict

_FEATURES_UNFOLDED = 12


def _table_one(results: Results) -> dict[str, list[list[Row]]]:
    """Age, sex and what drives risk are in view, and the rest are folded away."""
    by_feature = results.tables["table_one"].partition_by("feature", as_dict=True, maintain_order=True)
    lines = {name: table.to_dicts() for (name,), table in by_feature.items()}
    first = [name for name in lines if name.lower() in ("age", "sex", "gender")]
    driving = [driver["feature"] for driver in results.rows("drivers") if driver["feature"] in lines]
    in_view = list(dict.fromkeys([*first, *driving, *lines]))[:_FEATURES_UNFOLDED]
    return {
        "main": [lines[name] for name in in_view],
        "rest": [of_feature for name, of_feature in lines.items() if name not in in_view],
    }


def _completeness(results: Results) -> dict[str, object]:
    table, missing = results.tables["completeness"], pl.col("missing")
    is_absent = (missing > 0) & (pl.col("rows") - missing < SMALLEST_COUNT)
    flawed = table.filter(~is_absent, (missing > 0) | (pl.col("outlying") > 0))
    # Small counts tie, or their order would rank them.
    ranked = flawed.sort(missing.clip(SMALLEST_COUNT - 1), descending=True, maintain_order=True)
    return {
        "features": table.height,
        "complete": table.filter(missing == 0).height,
        "absent": table.filter(is_absent)["title"].to_list(),
        "flawed": ranked.to_dicts(),
    }


def study_page(results: Results, paper_sections: list[Markup]) -> str:
    study, periods = results.study, results.tables.get("monthly_rates", pl.DataFrame())
    (rates, against_expected), found = rates_section(results), verdict(results)
    context = {
        "study": study_counts(study),
        "verdict": found,
        "findings": [*found.findings, *against_expected],
        "flagging": flagging_section(results, found.ranker),
        "rates": rates,
        "paper_sections": paper_sections,
        "flow": flow_boxes(results.tables["attrition"], study),
        "trend": charts.monthly_rates(periods) if periods.height else None,
        "table_one": _table_one(results),
        "completeness": _completeness(results),
        **{
            name: results.rows(name)
            for name in ("site_rates", "single_features", "notes", "methods", "moments", "splits")
        },
        **(model_sections(results) if study["status"] == "ok" else {}),
    }
    body = for_phones(render("study/sections.html", **context))
    contents = [
        (anchor, Markup(title)) for anchor, title in re.findall(r'<h2 id="([\w-]+)">(.*?)</h2>', body)
    ]
    return render("study.html", **context, body=Markup(body), contents=contents)
