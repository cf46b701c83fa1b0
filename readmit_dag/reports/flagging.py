"""What comes of flagging the highest risks: the slider's steps, and a rival's reach with as many calls."""

from bisect import bisect

import numpy as np
import polars as pl

from readmit_dag.reports.formats import count, number, percent
from readmit_dag.reports.results import Results, Row
from readmit_dag.training.files import SCORES, SIMPLE_RULE

_USUAL_SHARE = 0.1
# With fewer, a rival has so few steps that only those on either side can be given.
_EVENTS_TO_INTERPOLATE = 50


def _steps_of(results: Results, model: str) -> list[Row]:
    """The last flags everyone, and so holds the totals. Another candidate's are read off its curves."""
    steps = results.rows("flagging")
    if model == results.study["model"] or not steps:
        return steps
    curves = results.at_discharge("curves", results.study["window_days"]).filter(model=model).sort("point")
    events, others = steps[-1]["caught"], steps[-1]["flagged"] - steps[-1]["caught"]
    return (
        curves.filter(curve="roc")[1:]
        .select(
            threshold=curves.filter(curve="decision")["x"].reverse(),
            flagged=(pl.col("y") * events + pl.col("x") * others).round().cast(int),
            caught=(pl.col("y") * events).round().cast(int),
            is_threshold=False,
        )
        .to_dicts()
    )


def _usual_step(steps: list[Row]) -> int:
    """The one that is nearest to flagging a tenth."""
    shares = [step["flagged"] / steps[-1]["flagged"] for step in steps[:-1]]
    return min(range(len(shares)), key=lambda step: abs(shares[step] - _USUAL_SHARE))


def _rows_a_month(results: Results) -> float | None:
    """The median, since an extract's first and last months are seldom whole."""
    first, last = pl.col("first_month").dt, pl.col("last_month").dt
    months = 12 * (last.year() - first.year()) + last.month().cast(int) - first.month().cast(int) + 1
    periods = results.tables.get("monthly_rates")
    return None if periods is None else periods.select((pl.col("rows") / months).median()).item()


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else number(value, 1)


def _in_words(step: Row, totals: Row, a_month: float) -> dict[str, str]:
    rows, events, flagged, caught = totals["flagged"], totals["caught"], step["flagged"], step["caught"]
    cleared = rows - events - flagged + caught
    amounts = {"calls": flagged, "reached": caught, "events": events}
    return {
        "share": percent(flagged / rows, 0 if flagged / rows >= 0.01 else 1),
        "reached": percent(caught / events, 0),
        "threshold": percent(step["threshold"]),
        "caught": count(caught),
        "missed": count(events - caught),
        "false_alarms": count(flagged - caught),
        "cleared": count(cleared),
        "sensitivity": percent(caught / events),
        "specificity": percent(cleared / (rows - events)),
        "ppv": percent(caught / flagged),
        "npv": percent(cleared / (rows - flagged)),
        "per_event": number(flagged / caught, 1),
        "remark": "This is the model's own threshold." if step["is_threshold"] else "",
        **{f"{name}_per_100": _amount(100 * amount / rows) for name, amount in amounts.items()},
        **{f"{name}_a_month": _amount(a_month * amount / rows) for name, amount in amounts.items()},
    }


def flagging_section(results: Results, ranker: str | None) -> Row | None:
    """For the candidate that the verdict says to rank by."""
    steps = _steps_of(results, ranker) if ranker else []
    if not ranker or len(steps) < 2:
        return None
    a_month = _rows_a_month(results)
    return {
        "ranker": results.named(ranker),
        "steps": [_in_words(step, steps[-1], a_month or 0) for step in steps[:-1]],
        "usual": _usual_step(steps),
        "a_month": a_month and _amount(a_month),
    }


def _rival(results: Results, ranker: str) -> tuple[str, str] | None:
    """The simple rule, or for the rule the best model, with its name in a sentence."""
    chosen = results.study["model"]
    if ranker != chosen:
        return chosen, "the model"
    if ranker not in SCORES:
        return SIMPLE_RULE, "the simple rule"
    models = [row for row in results.rows("candidates") if row["competes"] and row["model"] not in SCORES]
    return (max(models, key=lambda row: row["deciding_auroc"])["model"], "the best model") if models else None


def reach_in_words(results: Results, ranker: str) -> str:
    """The rival's reach lies between two of its own steps, so that it gives no small count away."""
    study, steps = results.study, _steps_of(results, ranker)
    if len(steps) < 2:
        return (
            f"With so few {study['event_noun']} to judge by, this page does not say how many the calls "
            "would reach: that would give away a count of 1 to 10."
        )
    step, totals = steps[_usual_step(steps)], steps[-1]
    said, named = _in_words(step, totals, 0), results.named_briefly(ranker)
    text = (
        f"Follow up the top {said['share']} of {study['row_noun']} by {named}, "
        f"and you reach {said['reached']} of the {study['event_noun']}."
    )
    rival = _rival(results, ranker)
    if not rival or len(others := _steps_of(results, rival[0])) < 2:
        return f"{text} Picking at random would reach {said['share']}."
    flagged, caught = ([0, *(each[name] for each in others)] for name in ("flagged", "caught"))
    reached = float(np.interp(step["flagged"], flagged, caught))
    about = f"about {percent(reached / totals['caught'], 0)}"
    if totals["caught"] < _EVENTS_TO_INTERPOLATE and step["flagged"] not in flagged:
        above = bisect(flagged, step["flagged"])
        low, high = (percent(each / totals["caught"], 0) for each in caught[above - 1 : above + 1])
        is_all = caught[above] == totals["caught"]
        about = f"at most {high}" if above == 1 else f"at least {low}" if is_all else f"{low} to {high}"
    text += f" With as many calls, {rival[1]} would reach {about}, and picking at random {said['share']}."
    doubt = " One cut-off is a rougher guide than the whole ranking, which decides the verdict."
    return text + doubt * (reached > step["caught"])
