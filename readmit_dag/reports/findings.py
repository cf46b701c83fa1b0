"""What a report's first screen says beside its verdict, in plain words made from the figures."""

from collections.abc import Iterator
from typing import NamedTuple

from readmit_dag.evaluation.disclosure import can_show_part, is_small
from readmit_dag.registry.gate import CALIBRATION_LIMITS
from readmit_dag.reports.formats import capital, count, month, number, percent
from readmit_dag.reports.results import Results, Row
from readmit_dag.training.files import SCORES

# The cautions that can decide a verdict.
LEAK, NOT_INDEPENDENT, SIMULATED_MODEL = "Likely leak", "Not independent data", "Trained on simulated data"
OUTSIDE_IS_BETTER, FAILS_LATELY = "The outside score ranks better", "Fails on the latest months"

# By measure of calibration: its ideal, and what the risks are below and above that.
_MISCALIBRATION = {
    "calibration_intercept": (0, "too high overall", "too low overall"),
    "calibration_slope": (1, "too extreme at both ends", "too close to the average"),
}
_FALL_WORTH_A_CAUTION = 0.05
# Of the interval of AUROC, and of the gap between two refits as a share of the mean risk.
_WIDEST_INTERVAL, _WIDEST_GAP = 0.15, 0.5


class Finding(NamedTuple):
    lead: str
    text: str
    is_caution: bool = False


def leaves_out(metric: Row, value: float) -> bool:
    return metric["low"] is not None and not metric["low"] <= value <= metric["high"]


def beats_chance(auroc: Row) -> bool:
    return auroc["value"] > 0.5 and leaves_out(auroc, 0.5)


def _with_interval(metric: Row) -> str:
    ends = (
        f" ({number(metric['low'], 2)} to {number(metric['high'], 2)})" if metric["low"] is not None else ""
    )
    return number(metric["value"], 2) + ends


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


def _of_the_data(study: Row) -> Iterator[Finding]:
    if study["likely_leaks"]:
        text = (
            f"Alone, each of these nearly tells who has the outcome: {study['likely_leaks']}. "
            "Unless it is truly known at the time of prediction, leave it out and run again: "
            "the figures here are too good to be true."
        )
        yield Finding(LEAK, text, True)
    if study.get("has_training_rows"):
        text = "The model was trained on some of these very rows, so its figures here are optimistic."
        yield Finding(NOT_INDEPENDENT, text, True)
    if study.get("has_called_rows"):
        text = (
            f"Over a tenth of the {study['row_noun']} that the model learned from were followed by a call. "
            "If calls help, it understates the risk of such patients without one."
        )
        yield Finding("Trained on patients who were called", text, True)
    if study.get("is_model_simulated"):
        text = "The model was trained on an invented hospital. Its figures from there are simulated."
        yield Finding(SIMULATED_MODEL, text, True)


def _ranking(results: Results) -> Finding:
    study = results.study
    text = (
        f"Take one case with the outcome and one without: {results.named_briefly(study['model'])} gives the "
        f"first the higher risk {percent(results.of_chosen()['auroc']['value'], 0)} of the time, where a "
        "coin would manage 50%."
    )
    for name in SCORES:
        if name != study["model"] and (found := results.metrics(name, "test", study["window_days"])):
            text += f" {capital(results.named(name))} manages {percent(found['auroc']['value'], 0)}."
    if study["is_validation"]:
        at_home = results.of_chosen("development")["auroc"]["value"]
        text += f" Where it was developed, it managed {percent(at_home, 0)}."
    return Finding("How well it ranks", text)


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
        if not leaves_out({"low": row["difference_low"], "high": row["difference_high"]}, 0):
            yield Finding("Beside the outside score", f"{text} The difference could be chance.")
        elif row["difference"] < 0:
            yield Finding(OUTSIDE_IS_BETTER, f"{text} That is more than chance.", True)
        elif row["theirs_high"] < 0.5:
            advice = "If its low values are the risky ones, set lower_is_riskier = true under [compare]."
            yield Finding("The outside score ranks worse than a coin", f"{text} {advice}", True)
        else:
            yield Finding("Beside the outside score", f"{text} The model's lead is more than chance.")


def _calibration(results: Results) -> Finding:
    """It is poor by the rule that a retrained model is held to: a whole interval lies outside its limits."""
    study = results.study
    found = results.metrics(results.in_use, "test", study["window_days"])
    predicted, observed = (percent(found[name]["value"]) for name in ("mean_risk", "event_rate"))
    whose = "the" if results.in_use == study["model"] else "the simple rule's"
    text = (
        f"Among the patients it was judged on, {whose} mean risk was {predicted} "
        f"and the true rate {observed}."
    )
    faults, doubts, is_rough = [], [], False
    for name, (ideal, below, above) in _MISCALIBRATION.items():
        least, most = CALIBRATION_LIMITS[name]
        value, low, high = (found[name][part] for part in ("value", "low", "high"))
        is_rough |= low is None or high - low > 2 * (most - least)
        if low is not None and (high < least or low > most):
            faults.append(below if high < least else above)
        elif value is not None and not least <= value <= most:
            doubts.append(below if value < ideal else above)
    if faults:
        advice = "Do not quote its risks as they are."
        return Finding("Poorly calibrated", f"Its risks are {' and '.join(faults)}. {text} {advice}", True)
    if doubts:
        closing = f"The risks may be {' and '.join(doubts)}, but not clearly by enough to matter."
    else:
        closing = f"The risks match what happened{', as far as so few events can show' * is_rough}."
    return Finding("Are its risks right?", f"{text} {closing}")


def _evidence(results: Results) -> Iterator[Finding]:
    found, doubts = results.of_chosen(), []
    auroc, mean_risk = found["auroc"], found["mean_risk"]["value"]
    if auroc["low"] is not None and auroc["high"] - auroc["low"] > _WIDEST_INTERVAL:
        doubts.append(
            f"Its AUROC could be anywhere from {number(auroc['low'], 2)} to {number(auroc['high'], 2)}."
        )
    for refits in results.rows("stability"):
        if refits["risk_gap"] > _WIDEST_GAP * mean_risk:
            doubts.append(
                f"Fitted on each half of the training patients, it gives one patient risks that are "
                f"{number(100 * refits['risk_gap'], 1)} points apart on average, around a mean of "
                f"{percent(mean_risk)}."
            )
    if doubts:
        yield Finding("Rests on too few events", " ".join(doubts), True)


def _groups(results: Results) -> Iterator[Finding]:
    """It fails a group in which it may be no better than chance, and is clearly worse than overall."""
    overall = results.of_chosen()["auroc"]["value"]
    aurocs = {
        row["subgroup"]: auroc
        for row in results.rows("subgroups")
        if (auroc := results.of_chosen(subgroup=row["subgroup"])["auroc"])["low"] is not None
    }
    worded = {name: f"“{name}”, at {_with_interval(auroc)}" for name, auroc in aurocs.items()}
    failed = [
        worded[name] for name, auroc in aurocs.items() if auroc["low"] <= 0.5 and auroc["high"] < overall
    ]
    if not aurocs:
        yield Finding("For everyone?", "Not checked: no group is recorded with enough events to judge.")
    elif failed:
        text = (
            f"Against an AUROC of {number(overall, 2)} overall, it may be no better than a coin in "
            f"{'; and '.join(failed)}."
        )
        yield Finding("Fails in a group", text, True)
    else:
        weakest = min(aurocs, key=lambda name: aurocs[name]["value"])
        doubt = (
            "" if beats_chance(aurocs[weakest]) else " There are too few events to tell if it works there."
        )
        yield Finding("For everyone?", f"Its AUROC is lowest in {worded[weakest]}.{doubt}")


def _over_time(results: Results) -> Iterator[Finding]:
    study, auroc = results.study, results.of_chosen()["auroc"]["value"]
    if not (study["is_validation"] or results.rows("over_time")):
        lack = "too few events" if study["has_real_dates"] else "no dates that can be compared"
        yield Finding("On the latest months", f"Not checked: there are {lack}.")
    for latest in results.rows("over_time")[1:]:
        text = f"Fitted on earlier months, its AUROC on the latest is {_with_interval(latest)}."
        if latest["value"] >= auroc - _FALL_WORTH_A_CAUTION or not leaves_out(latest, auroc):
            yield Finding("On the latest months", text)
        elif beats_chance(latest):
            yield Finding("Weaker over time", text, True)
        else:
            yield Finding(FAILS_LATELY, f"{text} That may be no better than a coin.", True)


def findings(results: Results) -> list[Finding]:
    found = [_who(results), *_of_the_data(results.study)]
    if results.study["status"] != "ok":
        return found
    found += [_ranking(results), *_beside_outside_score(results), _calibration(results)]
    # Only the chosen model is judged by group, over time and between refits. It may be out of use.
    if results.in_use != results.study["model"]:
        return found
    return [*found, *_groups(results), *_over_time(results), *_evidence(results)]
