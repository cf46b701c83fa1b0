"""Which features may be given as reasons: clinical facts and uses of care, and nothing else."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

from readmit_dag.database import code_table
from readmit_dag.features.vocabulary import built_in_title
from readmit_dag.scoring.factors import Factor
from readmit_dag.settings.families import families
from readmit_dag.settings.reasons import Declared, Reason

# Their counts say nothing that a caller could ask about.
_VAGUE_CHAPTERS = {"health_status", "special", "external_cause", "symptoms"}
# Who a patient is, who pays, and when and where they came.
_BARRED = re.compile(
    r"""\b(
        sex|gender|(fe)?male|race|racial|ethnic\w*|hispanic|latin[oax]|asian|caucasian|african
        |^(is\ )?(white|black)$|language|lang|interpreter|english|spanish|marital|married|religion
        |nationality|citizen\w*|immigra\w*|country|zip\w*|post\ ?code|postal|county|region
        |pay[eo]r|pay\ ?type|self\ ?pay|\w*insur\w*|medicare|medicaid|coverage|health\ plan
        |fin(ancial)?\ class|season|holiday|shift|night|date|time\ of|dow|day\ of\ (the\ )?week
        |week\ ?(day|end)|(mon|tues|wednes|thurs|fri|satur|sun)day
        |(arrival|admit|admission|discharge)\ (time|day)
        # A point in time, and not a span such as "the past year".
        |(?<!\d\ )(?<!per\ )(?<!past\ )(?<!last\ )(?<!prior\ )(?<!previous\ )(hour|month|year(?!\ before))
        |(?<!surgical\ )site|campus|^(hospital|facility)(\ (id|code|name|number))?$
        |provider|physician|attending|census|\w*crowd\w*|occupancy|beds|wait\w*|board(ing|ers)|door\ to
    )\b""",
    re.VERBOSE,
)


def _filled(name: str, reason: Reason, kind: str, part: str) -> tuple[str, Reason]:
    says = str(reason.says).replace(f"<{kind.title()}>", built_in_title(part))
    topic = reason.topic and reason.topic.replace(f"<{kind}>", part)
    return name.replace(f"<{kind}>", part), reason.model_copy(update={"says": says, "topic": topic})


def _expanded(name: str, reason: Declared) -> Iterator[tuple[str, Declared]]:
    if reason and "<chapter>" in name:
        for chapter in {row["chapter"] for row in code_table("chapters")}:
            column, found = _filled(name, reason, "chapter", chapter)
            yield column, chapter not in _VAGUE_CHAPTERS and found
    elif reason and "<measure>" in name:
        for measure, result in families()["measurements"].results.items():
            column, found = _filled(name, reason, "measure", measure)
            topic = found.topic or result.topic or measure
            more = {"topic": topic, "measure": measure, "normal": result.normal, "when": "either"}
            yield column, found.model_copy(update=more)
    else:
        yield name, reason


@cache
def _declared() -> dict[str, tuple[int, Declared]]:
    """By column: its place in its family's list, and its reason."""
    return {
        column: (place, found)
        for family in families().values()
        for place, (name, reason) in enumerate(family.reasons.items())
        for column, found in _expanded(name, reason)
    }


def _is_barred(text: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", text.removeprefix("fact_"))
    return bool(_BARRED.search(words.lower().strip()))


def _looks_barred(factor: Factor) -> bool:
    """By its name, its title, or its commonest values."""
    common = list(factor.levels.values())[:4]
    if {words.lower() for words in common} == {"f", "m"}:
        return True
    by_values = sum(map(_is_barred, common)) >= 2
    return _is_barred(factor.name) or _is_barred(factor.title) or by_values


def _rule(
    factor: Factor, is_prepared: bool, own: Mapping[str, str | Literal[False]]
) -> tuple[int, Reason | None]:
    place, built_in = (0, None) if is_prepared else _declared().get(factor.name, (0, None))
    stated = next((own[key] for key in own if factor.name == key or fnmatchcase(factor.name, key)), None)
    if built_in is False or stated is False:
        return place, None
    if built_in:
        return place, built_in.model_copy(update={"says": stated}) if stated else built_in
    if stated:
        return place, Reason(says=stated, when="more" if factor.kind == "flag" else "either")
    return place, None if _looks_barred(factor) else Reason(when="either")


def reason_rules(factors: list[Factor], about: Mapping[str, Any]) -> Iterator[tuple[Factor, int, Reason]]:
    """The factors that may be reasons, each with its place in the order in which a topic quotes them."""
    for factor in factors:
        place, rule = _rule(factor, about["is_prepared"], about.get("reasons", {}))
        if rule:
            yield factor, place, rule
