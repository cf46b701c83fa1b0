"""Which measure a local name stands for, and in which unit its values must be."""

import re
from functools import cache

from readmit_dag.database import code_table
from readmit_dag.sources.reading import plain_name

# No word here changes what is measured, as urine, free or max would.
_FILLERS = re.compile(
    r"serum|ser|plasma|plas|blood|bld|whole|venous|level|lvl|result|value|val|poc|poct|lab|vs|vitals?|count|cnt"
    r"|auto|automated|measured|score|triage|ed|initial|first|last|admission|admit|adm|discharge|disch|dc|arrival"
    r"|at|on|in|or|of|bpm|mmhg|pct|percent|kg|lbs?|oz|cm|inches|mg|dl|mmol|umol|meq|l|g|ml|pg|ng|mgdl|mmoll"
)


@cache
def _standard() -> dict[str, str]:
    rows = code_table("measures")
    return {
        name: row["measure"] for row in rows for name in [row["measure"], *row["loinc"].split(";")] if name
    }


def is_standard(text: str) -> bool:
    return text.lower().replace(" ", "_") in _standard()


@cache
def measure_named(text: str) -> str | None:
    if is_standard(text):
        return _standard()[text.lower().replace(" ", "_")]
    for spaced in (text, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text)):
        name = "_".join(word for word in plain_name(spaced).split("_") if not _FILLERS.fullmatch(word))
        for row in code_table("export_measures"):
            if re.fullmatch(f"{row['measure']}|{row['pattern']}", name):
                return row["measure"]
    return None


def likely_units(measure: str, name: str, median: float) -> list[str]:
    """The units in which a column's median is a usual one. The standard unit is "", and comes first."""
    usual = next(row for row in code_table("export_measures") if row["measure"] == measure)
    values = {"": median} | {
        row["unit"]: (median - float(row["subtract"])) * float(row["multiply"]) / float(row["divide"])
        for row in code_table("unit_conversions")
        if row["measure"] == measure and row["multiply"] != row["divide"]
    }
    standard = next(row["unit"] for row in code_table("measures") if row["measure"] == measure)
    spellings = {row["unit"]: row["spellings"].split(";") for row in code_table("unit_spellings")}
    for unit in values:
        written = map(plain_name, [unit or standard, *spellings.get(unit or standard, [])])
        if any(f"_{plain_name(name)}".endswith(f"_{each}") for each in written if each):
            return [unit]
    return [unit for unit, value in values.items() if float(usual["low"]) <= value <= float(usual["high"])]
