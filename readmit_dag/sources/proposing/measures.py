"""Proposes measurements: a column for each measure, or local names in one column."""

import re
from collections.abc import Sequence

from readmit_dag.database import code_table, identifier, literal, sql
from readmit_dag.sources.meanings import BLOOD_PRESSURE
from readmit_dag.sources.proposing.draft import Draft
from readmit_dag.sources.proposing.measure_names import is_standard, likely_units, measure_named
from readmit_dag.sources.proposing.names import is_id, pieces, words
from readmit_dag.sources.proposing.rows import Field

_NUMBER = re.compile(r"[-+]?[\d.,]+([Ee][-+]?\d+)?").fullmatch
_PRESSURE = re.compile(r"\d{2,3} ?/").match
_OTHER_FLUID = "(?i)urin|csf|spinal|stool|ascit|sputum|marrow|fluid|pleural|peritoneal|joint|synovial"
_ON_ARRIVAL = {"triage", "initial", "first", "arrival", "admission", "admit", "adm"}


def _settle_unit(draft: Draft, measure: str, name: str, median: float | None) -> bool:
    """Whether values without a unit can be the measure's. `name` is a header, or a known local name."""
    units = [] if median is None else likely_units(measure, name, median)
    if not units or draft.settings.get("units", {}).get(measure, units[0]) != units[0]:
        draft.doubts.append(
            f'"{name}" is not read: its values are not those of {measure} in any one known unit.'
        )
        return False
    # A run tells Fahrenheit from Celsius by itself.
    if units[0] and measure != "temperature":
        draft.settings.setdefault("units", {})[measure] = units[0]
    if (units[0] or len(units) > 1) and measure != "temperature":
        unit = units[0] or "its standard unit"
        draft.doubts.append(f'"{name}" is taken to be in {unit}.')
    return True


def _median(field: Field) -> float | None:
    numbers = sorted(
        (float(text.replace(",", ".")), rows)
        for text, rows in field.counts.items()
        if re.fullmatch(r"\+?\d*[.,]?\d+([Ee][-+]?\d\d?)?", text)
    )
    passed, total = 0, sum(rows for _, rows in numbers)
    return next((number for number, rows in numbers if 2 * (passed := passed + rows) >= total), None)


def wide_fields(draft: Draft) -> list[Field]:
    return [field for field in draft.free if not field.join and measure_named(field.name) and field.counts]


def is_from_arrival(field: Field) -> bool:
    """A vital sign that its name puts at the start. A lab result is known only later."""
    labs = {row["measure"] for row in code_table("measures") if row["category"] == "lab"}
    return bool(_ON_ARRIVAL & set(pieces(field.name))) and measure_named(field.name) not in labs


def choose_wide(draft: Draft, fields: Sequence[Field]) -> bool:
    measures: dict[str, list[str]] = {}
    for field in fields:
        measure = measure_named(field.name) or ""
        is_pressure = measure == BLOOD_PRESSURE
        if (
            field.share(_PRESSURE) > 0.5
            if is_pressure
            else _settle_unit(draft, measure, field.name, _median(field))
        ):
            measures.setdefault(measure, []).append(field.name)
            draft.use(field.name)
            if field.share(_PRESSURE if is_pressure else _NUMBER) < 1:
                draft.settings["numbers_only"] = True
    if measures:
        draft.settings["measures"] = measures
    return bool(measures)


def name_fields(draft: Draft) -> list[Field]:
    """Those that could say which measure a row has, by their own name or else by their values."""
    named = [
        field for field in draft.candidates("measure", loosely=True) if field.counts and not field.is_numeric
    ]
    return named or [
        field for field in draft.free if not is_id(field.name) and field.share(measure_named) >= 0.3
    ]


def choose_long(draft: Draft) -> bool:
    def readable(field: Field) -> float:
        return round(field.filled * field.share(lambda text: _NUMBER(text) or _PRESSURE(text)), 1)

    names = name_fields(draft)
    values = [field for field in draft.candidates("value") if readable(field)]
    if not (names and values):
        return bool(draft.choose("measure") and draft.choose("value"))
    name = max(names, key=lambda field: round(field.filled * field.share(measure_named), 2))
    # Some systems write 9999999 in the column of numbers where the result is a word.
    value = max(values, key=lambda field: ("9999999" not in field.counts, readable(field)))
    draft.take("measure", name)
    draft.take("value", value)
    unit = draft.choose("unit")
    # Urine has sodium and creatinine too.
    for field in (each for each in draft.free if "specimen" in words(each.name) and not is_id(each.name)):
        if field.share(re.compile(_OTHER_FLUID).search):
            draft.leave_out(field, f"regexp_matches({identifier(field.name)}, {literal(_OTHER_FLUID)})")
    if value.share(lambda text: _NUMBER(text) or _PRESSURE(text)) < 1:
        draft.settings["numbers_only"] = True
    rows = draft.rows.sampled([name, value, *filter(None, [unit])])
    for found in draft.rows.database.rows(
        sql("proposing/medians", rows=rows, name=name, value=value, unit=unit)
    ):
        text, measure = found["name"], measure_named(found["name"])
        if measure is None:
            continue
        needs_unit = measure != BLOOD_PRESSURE and not found["has_units"]
        if (not needs_unit or _settle_unit(draft, measure, text, found["median"])) and not is_standard(text):
            draft.add_value("measure", measure, text)
    return True
