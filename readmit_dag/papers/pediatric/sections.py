"""The pediatric paper's rule, the swarm's search for its factors, and the classifiers it is compared with."""

import altair as alt
import polars as pl
from markupsafe import Markup

from readmit_dag.reports import charts
from readmit_dag.reports.results import Results, Row
from readmit_dag.training.files import LEAST_HELD_OUT, LEAST_TO_TRAIN

_MOST_FACTORS = 12
_SOURCES = {"searched": "Searched on (optimistic)", "held_out": "Held out"}


def _by_size(subsets: pl.DataFrame, groups: dict[str, str]) -> Markup:
    size = pl.col("factors").list.len()
    points = pl.concat(
        subsets.select(size=size, accuracy=f"{source}_{group}", rows=pl.lit(rows), group=pl.lit(words))
        for source, rows in _SOURCES.items()
        for group, words in groups.items()
    )
    legend = alt.Legend(title=None, orient="bottom", direction="vertical")
    base = alt.Chart(charts.data(points)).encode(
        x=alt.X("size:O", title="Factors", axis=alt.Axis(labelAngle=0)),
        y=alt.Y(
            "accuracy:Q",
            title="Accuracy",
            scale=alt.Scale(domain=[0, 1]),
            axis=alt.Axis(format="%", tickCount=5),
        ),
        color=alt.Color(
            "group:N", scale=alt.Scale(domain=list(groups.values()), range=charts.PALETTE), legend=legend
        ),
    )
    dashes = alt.StrokeDash("rows:N", legend=legend)
    lines = base.mark_line(strokeWidth=1.5).encode(strokeDash=dashes)
    dots = base.mark_circle(opacity=1).transform_filter(alt.datum.rows == _SOURCES["held_out"])
    return charts.svg(lines + dots, "Accuracy against the number of factors", height=240)


def _site_rates(results: Results) -> dict[str, object]:
    rows = results.rows("swarm_site_rates")
    rates: dict[str, dict[str, dict[str, Row]]] = {}
    for row in rows:
        rates.setdefault(row["factor"], {}).setdefault(row["level"], {})[row["site"]] = row
    return {"rates": rates, "sites": sorted({row["site"] for row in rows})}


def swarm(results: Results) -> dict[str, object] | None:
    if "swarm_searches" not in results.tables:
        return None
    searches, subsets, factors, rivals = (
        results.tables[f"swarm_{name}"] for name in ("searches", "subsets", "factors", "rivals")
    )
    rule = searches.filter(search="all").row(0, named=True)
    groups = {"non_events": f"No {rule['event']}", "events": rule["event"][:1].upper() + rule["event"][1:]}
    by_size = subsets.filter(listing="by size")
    listed = subsets.filter(listing="qualifying") if rule["qualifying"] else by_size
    return {
        "rule": rule,
        "groups": groups,
        "needed": (LEAST_TO_TRAIN, LEAST_HELD_OUT),
        "subsets": listed.to_dicts(),
        "frequencies": factors.filter(search="all").head(_MOST_FACTORS).to_dicts(),
        "by_size": _by_size(by_size, groups),
        "sizes": by_size.to_dicts(),
        **_site_rates(results),
        "rivals": [
            {row["threshold"]: row for row in pair.to_dicts()}
            for _, pair in rivals.group_by("model", maintain_order=True)
        ],
        "subgroups": [
            row
            | {
                "frequent": factors.filter(search=row["search"]).head(5).to_dicts(),
                "rivals": [
                    each for each in results.rows("swarm_site_rivals") if each["search"] == row["search"]
                ],
                "by_size": _by_size(sizes, groups)
                if (sizes := subsets.filter(listing=f"by size, {row['search']}")).height
                else None,
            }
            for row in searches.filter(pl.col("search") != "all").to_dicts()
        ],
    }


SECTIONS = (swarm,)
