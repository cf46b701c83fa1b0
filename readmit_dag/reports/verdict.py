"""The one verdict that leads a study's page. All advice on the page follows from it."""

import math
from dataclasses import dataclass

from readmit_dag.reports import findings as found
from readmit_dag.reports.findings import Finding, beats_chance, leaves_out
from readmit_dag.reports.flagging import reach_in_words
from readmit_dag.reports.results import Results, Row
from readmit_dag.results.companion_tables import UNCODED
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
    # What the worklist and the form go by, unless that is a model which is to be used. It is a caution
    # where they don't follow the advice.
    lists: Finding | None = None

    @property
    def findings(self) -> list[Finding]:
        return [self.lists, *self.others] if self.lists else self.others

    @property
    def cautions(self) -> list[str]:
        """For those who see a list or a form, and not the report. They are told what ranks it."""
        is_advised = self.advice == WAIT or (self.lists and self.lists.is_caution)
        leads = [each.lead for each in (self.reason, *self.others) if each.is_caution]
        return [*([self.advice] if is_advised else []), *leads, *([self.lists.lead] if self.lists else [])]

    @property
    def in_short(self) -> str:
        lines = [(self.advice, self.reason.text), *((each.lead, each.text) for each in self.findings)]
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
    in_all = math.ceil(to_train * 1.25)
    text = (
        f"That takes {to_train} {events} among the training patients and {to_judge} among the held-out "
        f"fifth, and as many {study['row_noun']} without one"
    )
    if min(study["events"], study["labelled"] - study["events"]) < in_all:
        text += f": at least {in_all} of each in all."
    else:
        text += ". Patients are split at random, and here one side falls short."
    return Finding(
        "Too few events to fit a model", f"{text} A longer extract, or more sites, would give more.", True
    )


def _skill(results: Results) -> str:
    """A model from elsewhere is judged here on these rows, and the study's own on its out-of-fold ones."""
    return results.study.get("skill") or ("model" if beats_chance(results.of_chosen()["auroc"]) else "none")


def _reason_to_wait(results: Results, others: list[Finding]) -> Finding | None:
    study = results.study
    if study["status"] != "ok":
        return _too_few(study)
    if _skill(results) == "none":
        return Finding(_NO_SKILL, "Its ranking is not clearly better than a coin's.", True)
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
        text = "On these patients it ranks clearly better than a coin. No simple rule was tried on them."
        return chosen, Finding("Better than chance", text)
    if _skill(results) == "rule":
        text = f"The model's ranking is not clearly better than a coin's, and that of {rule} is."
        return SIMPLE_RULE, Finding(
            f"The model is {_NO_SKILL.lower()}, so the simple rule stands in", text, True
        )
    if chosen in SCORES:
        text = (
            f"No candidate clearly beat {results.named(chosen)} in cross-validation, so that is what "
            "this page calls the model."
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
        how = "better than" if is_clear else "at least as well as"
        text = f"On the held-out patients, {rule} ranks {how} the model."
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


def _lists(results: Results, ranker: str | None) -> Finding | None:
    """They go by the out-of-fold figures alone, so a verdict from the held-out ones does not move them."""
    study = results.study
    if study["is_validation"] or study["status"] != "ok":
        return None
    who, rest, in_use = "Patients", "", results.in_use
    is_model = in_use not in SCORES and _skill(results) != "none"
    if not is_model and any(row["moment"] == UNCODED for row in results.rows("moments")):
        who, rest = "Coded stays", " A stay that is not coded yet is scored by a model of its own."
    if _skill(results) == "none":
        text = "The worklist and the form give no flag and no reasons, and their risks mean little."
        return Finding(f"{who} are not flagged, and their order means little", text + rest)
    named, text = results.named_briefly(in_use), f"The worklist and the form use {results.named(in_use)}."
    if ranker == in_use:
        return None if is_model else Finding(f"{who} are ranked by {named}", text + rest)
    remedy = (
        "Three lines in the study's file make them use the rule: see “The verdict” in docs/reports.md."
        if ranker
        else "They show this verdict, but go on flagging patients."
    )
    return Finding(f"{who} are still ranked by {named}", f"{text} {remedy}{rest}", True)


def verdict(results: Results) -> Verdict:
    others = found.findings(results)
    if reason := _reason_to_wait(results, others):
        return Verdict(
            WAIT, reason, None, "", [each for each in others if each != reason], _lists(results, None)
        )
    ranker, reason = _against_the_rule(results)
    is_rule = ranker in SCORES and not results.study["is_validation"]
    advice, reach = USE_RULE if is_rule else USE, reach_in_words(results, ranker)
    return Verdict(advice, reason, ranker, reach, others, _lists(results, ranker))
