"""Proposes where a time comes from, when an export may have its date and its time of day in two columns."""

import re
from collections.abc import Iterable, Sequence

from readmit_dag.database import Database, identifier, sql
from readmit_dag.settings.columns import Expression
from readmit_dag.sources.text_files import squashed

_DATE_WORDS, _TIME_WORDS = "date|dte|dt|day", "timeofday|time|tm|hour|hr|hhmm"


def _event(header: str) -> str:
    """What a header gives the time of: `admit`, for both Admit Date and ADMIT_TM."""
    words = f"datetime|dttm|{_DATE_WORDS}|{_TIME_WORDS}"
    return re.sub(f"^({words})(of)?|({words})$", "", squashed(header), count=1)


def _is_named_as_time(header: str) -> bool:
    return bool(re.search(f"^time|(?<!date)(?<!dt)({_TIME_WORDS})$", squashed(header)))


def _is_named_as_date(header: str) -> bool:
    return bool(re.search(f"^date(?!time)|({_DATE_WORDS})$", squashed(header)))


def related_headers(names: Sequence[str], headers: Iterable[str]) -> list[str]:
    """The headers that give the date or the time of the same event as one of the names."""
    partial = [header for header in headers if _event(header) != squashed(header)]
    events = dict.fromkeys(map(_event, names))
    return [header for event in events for header in partial if _event(header) == event]


def propose_time(
    database: Database, headers: Sequence[str]
) -> tuple[str | Expression | None, list[str], str]:
    """A setting from the likeliest of the view `file`'s headers, those that it uses, and any doubt."""
    if not headers:
        return None, [], ""
    database.execute(sql("staging/spellings/date_and_time"))
    held = {header: database.row(sql("staging/spellings/time_column", header=header)) for header in headers}
    # Whole numbers may be hours, HHMM or seconds, but eight digits are a date.
    clocks = [
        header
        for header, found in held.items()
        if _is_named_as_time(header) and (found["is_clock"] or (found["is_whole"] and found["digits"] <= 6))
    ]
    days = [header for header in headers if header not in clocks]
    if not days:
        return None, [], f'"{clocks[0]}" has times of day, and no column looks like their date.'
    same_event = [header for header in days if _event(header) == _event(headers[0])] or days
    day = next((header for header in same_event if not held[header]["is_empty"]), same_event[0])
    is_date = _is_named_as_date(day) or (held[day]["is_date"] and not _is_named_as_time(day))
    # Beside a date, a column of times is joined even if it is still empty, or has dates of its own.
    own = [
        header
        for header in headers
        if _event(header) == _event(day)
        and (header in clocks or (_is_named_as_time(header) and _is_named_as_date(day)))
    ]
    spare = [header for header in clocks if _event(header) not in map(_event, days) and is_date]
    clock = next(iter([*own, *spare]), None)
    if clock is None:
        return day, [day], ""
    found, digits = held[clock], ""
    if clock in clocks and found["is_whole"]:
        if found["digits"] > 4 and found["is_clock_with_seconds"]:
            digits = ", digits := 6"
        elif found["digits"] not in (3, 4) or not found["is_clock"]:
            return day, [day, clock], f'"{clock}" is not written like 1430 or 14:30, so only "{day}" is read.'
    doubt = "" if clock in own else f'"{clock}" is taken for the time of day of "{day}".'
    return (
        Expression(sql=f"date_and_time({identifier(day)}, {identifier(clock)}{digits})"),
        [day, clock],
        doubt,
    )
