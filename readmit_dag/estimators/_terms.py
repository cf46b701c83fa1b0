"""What a code or a text has in common with others: its words, their prefixes, and AHRQ's category."""

import csv
import re
from collections import Counter, defaultdict
from functools import cache, lru_cache

from readmit_dag.resources import resource

_WORD = re.compile(r"[^\W_]+")
_WITH_SYSTEM = re.compile(r"([a-z][a-z0-9]*):(\S+)")
_LONGEST_CODE_PREFIX = 6
_WORD_PREFIXES = (3, 5)
# A drug's class is in the end of its name, as in -pril and -olol.
_ENDING, _SHORTEST_WITH_ENDING = 4, 7
# The digits before an ICD-9 code's dot, by the kind of code.
_ICD9_DIGITS = {"diagnoses": 3, "procedures": 2}


@cache
def _categories(kind: str, system: str) -> dict[str, str]:
    """By prefix. A code that is cut short, as features have them, gets its longer codes' usual category."""
    with resource(f"sql/codes/cms/ccs_{kind}_{system}.csv").open(encoding="utf-8", newline="") as file:
        listed = {row["prefix"].lower(): row["ccs"] for row in csv.DictReader(file)}
    longer = defaultdict(list)
    for prefix, category in listed.items():
        longer[prefix[:3]].append(category)
    return {start: Counter(found).most_common(1)[0][0] for start, found in longer.items()} | listed


def _icd(value: str, kind: str) -> tuple[str, str] | None:
    """A code's system and its characters. Where the value doesn't name the system, its shape does."""
    if found := _WITH_SYSTEM.fullmatch(value):
        system = re.match("icd(9|10)", found[1])
        return (system[0], found[2].replace(".", "")) if system else None
    if re.fullmatch(r"\d{1,5}(\.\d\d?)?|v\d\d\.?\d{0,2}|e[089]\d\d\.?\d?", value):
        # A spreadsheet makes 38.9 of 038.9.
        start, _, end = value.partition(".")
        return "icd9", start.zfill(_ICD9_DIGITS[kind]) + end
    if re.fullmatch(r"[a-z]\d\w\.?\w{0,4}|\d\w{6}", value):
        return "icd10", value.replace(".", "")
    return None


def _prefixes(code: str) -> list[str]:
    return [f"{code[:size]}*" for size in range(1, min(len(code), _LONGEST_CODE_PREFIX) + 1)]


def _of_word(word: str) -> list[str]:
    if not word.isalpha():
        return [*_prefixes(word), word]
    ending = [f"*{word[-_ENDING:]}"] if len(word) >= _SHORTEST_WITH_ENDING else []
    return [*(f"{word[:size]}*" for size in _WORD_PREFIXES if size <= len(word)), *ending, word]


@lru_cache(100_000)
def terms_of(value: str, kind: str | None = None) -> tuple[str, ...]:
    """`kind` is "diagnoses" or "procedures" where the value's column holds those."""
    value = value.lower()
    if kind and (found := _icd(value, kind)):
        system, code = found
        table = _categories(kind, system)
        matched = [table[code[:size]] for size in range(len(code), 0, -1) if code[:size] in table]
        return *(f"ccs {each}" for each in matched[:1]), *(f"{system}:{each}" for each in _prefixes(code))
    if found_system := _WITH_SYSTEM.fullmatch(value):
        return tuple(f"{found_system[1]}:{term}" for term in _of_word(found_system[2]))
    words = _WORD.findall(re.sub(r"(?<=\d)\.", "", value))
    return tuple(term for word in words for term in _of_word(word))
