"""A report's first screen: its findings and cautions in plain words, made from the figures."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from readmit_dag.evaluation.disclosure import can_show_part, is_small
from readmit_dag.reports.flagging import slider_steps, usual_step
from readmit_dag.reports.formats import count, month, number, percent
from readmit_dag.reports.results import Results, Row

# Calibration is called poor only when it is outside these, and its interval leaves out the ideal.
_SLOPES, _INTERCEPTS = (0.8, 1.25), (-0.2, 0.2)
_EVENTS_TO_JUDGE_BY = 100
_FALL_WORTH_A_CAUTION = 0.05


class Finding(NamedTuple):
    lead: str
    text: str
    is_caution: bool = False


def _leaves_out(metric: Row, value: float) -> bool:
    return metric["low"] is not None and not metric["low"] <= value <= metric["high"]


def _who(results: Results) -> Finding:
    study, periods = results.study, results.rows("monthly_rates")
    rows, events, nouns = study["labelled"], study["events"], study["row_noun"]
    if not rows:
        step = next((step for step in results.rows("attrition") if not step["episodes"]), None)
        why = f"The flow chart shows where the {nouns} drop out." if step else "No outcome is known yet."
        return Finding("Nobody to study", why)
    if is_small(rows):
        return Finding("Who", f"Fewer than 11 {nouns} qualify, which is too few to describe.")
    who = f"{count(rows)} {nouns} of {count(study['labelled_patients'])} patients"
    if periods:
        who += f", from {month(periods[0]['first_month'])} to {month(periods[-1]['last_month'])}"
    if not events:
        return Finding("Who", f"{who}. There were no {study['event_noun']}.")
    if not can_show_part(events, rows):
        return Finding(
            "Who", f"{who}. The number of {study['event_noun']} is hidden, to protect a few patients."
        )
    one_in = f", or about 1 in {round(rows / events)}" if events / rows < 0.4 else ""
    return Finding(
        "Who", f"{who}. There were {count(events)} {study['event_noun']}: {percent(events / rows)}{one_in}."
    )


def _too_few(study: Row) -> Finding:
    events, to_train, to_judge = (
        study["event_noun"],
        study["train_events_needed"],
        study["test_events_needed"],
    )
    if study["is_validation"]:
        text = f"That takes {to_judge} {events}, and as many {study['row_noun']} without one."
        return Finding("Too few events to judge the model", text, True)
    return Finding(
        "Too few events to fit a model",
        f"That takes {to_train} {events} among the training patients and {to_judge} among the held-out "
        f"fifth, and as many {study['row_noun']} without one: at least {math.ceil(to_train * 1.25)} "
        f"{events} in all. A longer extract, or more sites, would give more.",
        True,
    )


def _ranking(results: Results) -> Iterator[Finding]:
    study, auroc = results.study, results.of_chosen()["auroc"]
    text = (
        f"Take one case with the outcome and one without: the model gives the first the higher risk "
        f"{percent(auroc['value'], 0)} of the time, where a coin would manage 50%."
    )
    rule = results.metrics("rule", "test", study["window_days"]) if study["model"] != "rule" else {}
    if rule:
        gap, named = rule["auroc_minus_chosen"], f"The simple rule ({study['rule']})"
        text += f" {named} manages {percent(rule['auroc']['value'], 0)}"
        is_better = gap["value"] < 0 and _leaves_out(gap, 0)
        text += ", and the model's lead is more than chance." if is_better else "."
        if not is_better:
            is_worse = gap["value"] > 0 and _leaves_out(gap, 0)
            why = "The rule ranks them better" if is_worse else "The difference between them could be chance"
            yield Finding("No better than the simple rule", f"{why}, and the rule needs no model.", True)
    elif study["model"] == "rule" and not study["is_validation"]:
        why = f"No candidate clearly beat it in cross-validation, so the rule ({study['rule']}) is the model."
        yield Finding("No better than the simple rule", why, True)
    if hospital := results.metrics("hospital_score", "test", study["window_days"]):
        if study["model"] == "hospital_score":
            why = "No candidate clearly beat it in cross-validation, so that score is the model."
            yield Finding("No better than the HOSPITAL score", why, True)
        else:
            text += f" The HOSPITAL score manages {percent(hospital['auroc']['value'], 0)}."
    if study["is_validation"]:
        at_home = results.of_chosen("development")["auroc"]["value"]
        text += f" Where it was developed, it managed {percent(at_home, 0)}."
    yield Finding("How well it ranks", text)
    yield from _against_chance(study, auroc)


def _beside_outside_score(results: Results) -> Iterator[Finding]:
    for row in results.rows("comparison")[:1]:
        named, nouns = f"“{row['title']}”", results.study["row_noun"]
        if row["ours"] is None:
            text = (
                f"Too few {nouns} had a number for {named} by the time of prediction. Check its name under "
                "[compare], since under another name it may be an input, and check when it was recorded."
            )
            yield Finding("The outside score could not be compared", text, True)
            return
        text = (
            f"On the same {nouns}, {named} ranks a pair right {percent(row['theirs'], 0)} of the time, "
            f"and the model {percent(row['ours'], 0)}."
        )
        if not _leaves_out({"low": row["difference_low"], "high": row["difference_high"]}, 0):
            yield Finding("Beside the outside score", f"{text} The difference could be chance.")
        elif row["difference"] < 0:
            yield Finding("The outside score ranks better", f"{text} That is more than chance.", True)
        elif row["theirs_high"] < 0.5:
            advice = "If its low values are the risky ones, set lower_is_riskier = true under [compare]."
            yield Finding("The outside score ranks worse than a coin", f"{text} {advice}", True)
        else:
            yield Finding("Beside the outside score", f"{text} The model's lead is more than chance.")


def _against_chance(study: Row, auroc: Row) -> Iterator[Finding]:
    """A model from elsewhere is judged here on these rows, and the study's own on its out-of-fold ones."""
    skill = study.get("skill") or ("model" if auroc["value"] > 0.5 and _leaves_out(auroc, 0.5) else "none")
    text = "Its ranking is not clearly better than a coin's."
    if skill == "rule":
        text += f" The worklist and the form use the simple rule ({study['rule']}), which is."
        yield Finding("No better than chance, so the simple rule stands in", text, True)
    elif skill == "none" and study["is_validation"]:
        yield Finding("No better than chance", f"{text} Do not act on it.", True)
    elif skill == "none":
        text += " Do not act on it. The worklist and the form flag nobody, and give no reasons."
        yield Finding("No better than chance", text, True)


def _calibration(results: Results) -> Finding:
    found = results.of_chosen()
    slope, intercept = found["calibration_slope"], found["calibration_intercept"]
    predicted, observed = (percent(found[name]["value"]) for name in ("mean_risk", "event_rate"))
    text = f"Among the patients it was judged on, the mean risk was {predicted} and the true rate {observed}."
    faults, is_unsure = [], False
    for metric, ideal, (low, high), below, above in (
        (intercept, 0, _INTERCEPTS, "too high overall", "too low overall"),
        (slope, 1, _SLOPES, "too extreme at both ends", "too close to the average"),
    ):
        if metric["value"] is None or not low <= metric["value"] <= high:
            is_unsure = True
            if _leaves_out(metric, ideal):
                faults.append(below if metric["value"] < ideal else above)
    if faults:
        advice = "Do not quote its risks as they are."
        return Finding("Poorly calibrated", f"Its risks are {' and '.join(faults)}. {text} {advice}", True)
    closing = (
        "The risks may be off, but there are too few events to be sure."
        if is_unsure
        else "No bias is evident."
    )
    return Finding("Are its risks right?", f"{text} {closing}")


def _acting(results: Results) -> Iterator[Finding]:
    steps, study = results.rows("flagging"), results.study
    if len(steps) > 1:
        step = slider_steps(steps)[usual_step(steps)]
        yield Finding(
            "Acting on it",
            f"Follow up the top {step['share']} of {study['row_noun']}, and you reach {step['reached']} "
            f"of the {study['event_noun']}. That is {step['per_event']} follow-ups for each one reached.",
        )


def _evidence(results: Results) -> Iterator[Finding]:
    study, reasons = results.study, []
    for size in results.rows("sample_size"):
        if size["rows"] < size["rows_needed"]:
            reasons.append(
                f"By Riley's criteria its {size['parameters']:,} parameters call for "
                f"{size['rows_needed']:,} training {study['row_noun']}, and it had {size['rows']:,}."
            )
    for total in results.rows("flagging")[-1:]:
        if min(total["caught"], total["flagged"] - total["caught"]) < _EVENTS_TO_JUDGE_BY:
            reasons.append(
                f"It was judged on {count(total['caught'])} {study['event_noun']}; a firm judgement takes "
                f"{_EVENTS_TO_JUDGE_BY}, and as many {study['row_noun']} without one."
            )
    if reasons:
        yield Finding("Rests on too few events", " ".join(reasons), True)
    auroc = results.of_chosen()["auroc"]["value"]
    for latest in results.rows("over_time")[1:]:
        if latest["value"] < auroc - _FALL_WORTH_A_CAUTION and _leaves_out(latest, auroc):
            text = f"Fitted on earlier months, its AUROC on the latest is {number(latest['value'], 2)}."
            yield Finding("Weaker over time", text, True)


def verdict(results: Results) -> list[Finding]:
    study, found = results.study, [_who(results)]
    if study["likely_leaks"]:
        text = (
            f"Alone, each of these nearly tells who has the outcome: {study['likely_leaks']}. "
            "Unless it is truly known at the time of prediction, leave it out and run again: "
            "the figures here are too good to be true."
        )
        found.append(Finding("Likely leak", text, True))
    if study.get("has_training_rows"):
        text = "The model was trained on some of these very rows, so its figures here are optimistic."
        found.append(Finding("Not independent data", text, True))
    if study.get("is_model_simulated"):
        text = "The model was trained on an invented hospital. Its figures from there are simulated."
        found.append(Finding("Trained on simulated data", text, True))
    if study["status"] != "ok":
        return [*found, _too_few(study)]
    found += [*_ranking(results), *_beside_outside_score(results)]
    return [*found, _calibration(results), *_acting(results), *_evidence(results)]
