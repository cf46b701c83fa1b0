"""Which of a table's files is later, by the date or the numbers in its name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from readmit_dag.errors import ReadmitError

MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# Lower case is a part with two digits. Between dashes, M and D may have one.
_PARTS = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>0[1-9]|1[0-2])",
    "M": r"(?P<month>0?[1-9]|1[0-2])",
    "b": f"(?P<month>{MONTH_NAME})",
    "d": r"(?P<day>0[1-9]|[12]\d|3[01])",
    "D": r"(?P<day>0?[1-9]|[12]\d|3[01])",
    "t": r"(?P<time>\d{4}|\d{6})?",
    "-": "-",
}
# From the surest forms to the least sure: whole dates, days with a short year, and months or years.
_FORMS = {
    "mdy": ("Y-M-D Ymdt Y-b-D D-b-Y b-D-Y M-D-Y mdYt", "Ym D-b-y b-D-y M-D-y mdy", "mY Y"),
    "dmy": ("Y-M-D Ymdt Y-b-D D-b-Y b-D-Y D-M-Y dmYt", "Ym D-b-y b-D-y D-M-y dmy", "mY Y"),
    "ymd": ("Y-M-D Ymdt Y-b-D D-b-Y b-D-Y", "Ym D-b-y b-D-y y-M-D ymd", "mY Y"),
}
_UNDATED = 3
_RANDOM_ID = re.compile(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_WAY_OUT = "Put a date like 2024-03-01 in each name."


class _Stamp(NamedTuple):
    # Which of the groups of forms its date has.
    doubt: int
    numbers: tuple[int, ...]


def _words(path: Path) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", _RANDOM_ID.sub("", path.as_posix()))
    return "-".join(re.findall(r"[^\W\d_]+|\d+|/", text.lower()))


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _MONTHS.index(word[:3]) + 1


def _numbers(words: str) -> tuple[int, ...]:
    return tuple(map(_number, re.findall(rf"\b(?:\d+|{MONTH_NAME})\b", words)))


def _stamp(words: str, order: str) -> _Stamp:
    """The year, month and day in a name, and then its other numbers."""
    for doubt, forms in enumerate(_FORMS[order]):
        patterns = ("".join(_PARTS[part] for part in form) for form in forms.split())
        if found := [match for pattern in patterns if (match := re.search(rf"\b{pattern}\b", words))]:
            date = min(found, key=lambda match: match.start())
            parts = date.groupdict()
            year, *rest = (
                _number(parts[name]) for name in ("year", "month", "day", "time") if parts.get(name)
            )
            others = _numbers(f"{words[: date.start()]}-{words[date.end() :]}")
            return _Stamp(doubt, (year + 2000 * (year < 100), *rest, *others))
    return _Stamp(_UNDATED, _numbers(words))


def _places(keys: Sequence[tuple[int, ...]]) -> list[int]:
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return [places[key] for key in keys]


def places_of(paths: Sequence[Path], date_order: str | None) -> list[int]:
    """Each file's place in time, from 0. Names with no number come first, and equal numbers share a place."""
    names = list(map(_words, paths))
    numbers = list(map(_numbers, names))
    numbered = [index for index, found in enumerate(numbers) if found]
    if len({numbers[index] for index in numbered}) < 2:
        return _places(numbers)
    readings = {order: [_stamp(name, order) for name in names] for order in _FORMS}
    doubts = {index: min(stamps[index].doubt for stamps in readings.values()) for index in numbered}
    if undated := [index for index in numbered if doubts[index] == _UNDATED]:
        with_month = [index for index in undated if re.search(rf"\b({MONTH_NAME})\b", names[index])]
        if with_month or 0 in doubts.values():
            path = paths[(with_month or undated)[0]]
            raise ReadmitError(f"{path} has no year in its name, so it may be earlier or later. {_WAY_OUT}")
        return _places(numbers)
    possible = {
        order: _places([stamp.numbers for stamp in stamps])
        for order, stamps in readings.items()
        if all(stamps[index].doubt == doubt for index, doubt in doubts.items())
    }
    if date_order in possible:
        possible.pop("dmy" if date_order == "mdy" else "mdy", None)
    if len(set(map(tuple, possible.values()))) != 1:
        setting = "" if date_order or "ymd" in possible else " Or set date_order under [source]."
        raise ReadmitError(
            f"The dates in the names of {paths[numbered[0]]} and the files like it don't show which part is "
            f"the day, so it is not known which file is later. {_WAY_OUT}{setting}"
        )
    return next(iter(possible.values()))


def in_order(paths: Sequence[Path], date_order: str | None = None) -> list[Path]:
    """The earliest file first."""
    return [path for _, path in sorted(zip(places_of(paths, date_order), paths, strict=True))]
