"""Whether each preprocessing choice helps."""

from typing import Any

from readmit_dag.reports.results import Results


def _verdict(auroc: dict[str, Any]) -> str:
    if auroc["low"] is None:
        return "not estimable"
    return "helps" if auroc["low"] > 0 else "harms" if auroc["high"] < 0 else "no clear effect"


def effects(results: Results) -> dict[str, object] | None:
    table = results.tables.get("effects")
    if table is None or table.is_empty():
        return None
    rows: list[dict[str, Any]] = []
    for (choice, models, pairs), group in table.group_by("choice", "models", "pairs", maintain_order=True):
        metrics = {row["metric"]: row for row in group.to_dicts()}
        is_first = not rows or rows[-1]["choice"] != choice
        found = {"choice": choice, "models": models, "pairs": pairs, "is_first": is_first}
        rows.append(found | metrics | {"verdict": _verdict(metrics["auroc"])})
    verdicts: dict[str, list[str]] = {}
    for row in rows:
        if row["is_first"]:
            verdicts.setdefault(row["verdict"], []).append(row["choice"])
    return {"rows": rows, "verdicts": verdicts}


SECTIONS = (effects,)
