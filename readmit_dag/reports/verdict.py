"""The one verdict that leads a study's page. All advice on the page follows from it."""

import math
from dataclasses import dataclass

from readmit_dag.reports import findings as found
from readmit_dag.reports.findings import Finding, beats_chance, leaves_out
from readmit_dag.reports.flagging import reach_in_words
from readmit_dag.reports.results import Results, Row
from readmit_dag.training.files import SCORES, SIMPLE_RULE

USE, USE_RULE, WAIT = "Use it", "Use the simple rule instead", "Do not use it yet"
_NO_SKILL, _NO_LEAD = "No better than chance", "No better than the simple rule"


@dataclass(frozen=True)
class Verdict:
    advice: str
    reason: Finding
    # The candidate to rank patients by, if any.
    ranker: str | None
    # What it and its rival would reach with the same number of calls.
    reach: str
    others: list[Finding]

    @property
    def cautions(self) -> list[str]:
        """For those who see a list or a form, and not the report."""
        leads = [each.lead for each in (self.reason, *self.others) if each.is_caution]
        return [WAIT, *leads] if self.advice == WAIT else leads

    @property
    def in_short(self) -> str:
        lines = [(self.advice, self.reason.text), *((each.lead, each.text) for each in self.others)]
        return " ".join(f"{lead}: {text}" for lead, text in lines)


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


def _skill(results: Results) -> str:
    """A model from elsewhere is judged here on these rows, and the study's own on its out-of-fold ones."""
    return results.study.get("skill") or ("model" if beats_chance(results.of_chosen()["auroc"]) else "none")


def _reason_to_wait(results: Results, others: list[Finding]) -> Finding | None:
    study = results.study
    if study["status"] != "ok":
        return _too_few(study)
    if _skill(results) == "none":
        lists = (
            "" if study["is_validation"] else " The worklist and the form flag nobody, and give no reasons."
        )
        return Finding(_NO_SKILL, f"Its ranking is not clearly better than a coin's.{lists}", True)
    decisive = [found.LEAK, found.NOT_INDEPENDENT, found.OUTSIDE_IS_BETTER, found.FAILS_LATELY]
    # Where the simple rule stands in, how the model ranks decides nothing.
    decisive = decisive[:2] if _skill(results) == "rule" else decisive
    decisive += [] if study["is_simulated"] else [found.SIMULATED_MODEL]
    return next((each for each in others if each.lead in decisive), None)


def _against_the_rule(results: Results) -> tuple[str, Finding]:
    """What to rank by, and why."""
    study, rule = results.study, results.named(SIMPLE_RULE)
    chosen = study["model"]
    if study["is_validation"]:
        return chosen, Finding("Better than chance", "On these patients it ranks clearly better than a coin.")
    if _skill(results) == "rule":
        text = (
            "The model's ranking is not clearly better than a coin's. The worklist and the form "
            f"use {rule}, which is."
        )
        return SIMPLE_RULE, Finding(f"{_NO_SKILL}, so the simple rule stands in", text, True)
    if chosen in SCORES:
        text = (
            f"No candidate clearly beat {results.named(chosen)} in cross-validation, so that is the "
            "model here, and the worklist uses it."
        )
        return chosen, Finding("No model is needed", text)
    gaps = {
        split: results.metrics(SIMPLE_RULE, split, study["window_days"]).get("auroc_minus_chosen")
        for split in ("test", "cv")
    }
    held_out, folds = gaps["test"], gaps["cv"]
    if not held_out:
        return chosen, Finding(
            "Better than chance", "In cross-validation it ranks clearly better than a coin."
        )
    is_clear, led_in_folds = (
        leaves_out(held_out, 0),
        bool(folds and folds["value"] < 0 and leaves_out(folds, 0)),
    )
    if held_out["value"] >= 0 and (is_clear or not led_in_folds):
        text = (
            f"On the held-out patients, {rule} ranks {'better' if is_clear else 'as well'}. The "
            "worklist still uses the "
            "model. To have it use the rule, set competes = false for the study's other candidates."
        )
        return SIMPLE_RULE, Finding(_NO_LEAD, text, True)
    if is_clear:
        text = f"It ranks patients better than {rule}, and its lead is more than chance."
    elif led_in_folds:
        text = (
            f"It clearly beat {rule} in cross-validation, though the held-out patients alone don't show that."
        )
    else:
        text = (
            f"It ranks a little better than {rule}, but the difference could be chance, so either would do."
        )
    return chosen, Finding("Ahead of the simple rule", text)


def verdict(results: Results) -> Verdict:
    others = found.findings(results)
    if reason := _reason_to_wait(results, others):
        return Verdict(WAIT, reason, None, "", [each for each in others if each != reason])
    ranker, reason = _against_the_rule(results)
    is_rule = ranker in SCORES and not results.study["is_validation"]
    return Verdict(USE_RULE if is_rule else USE, reason, ranker, reach_in_words(results, ranker), others)
