"""Sets of diagnosis and procedure codes, refused at load when a code cannot exist."""

import csv
import re
from functools import cache
from typing import ClassVar

from pydantic import StrictInt, ValidationInfo, field_validator

from readmit_dag.resources import resource
from readmit_dag.settings.toml_files import Settings

_FORMS = {
    "diagnosis": {
        "icd9": r"\d{2,5}|V\d{1,4}|E\d{2,4}",
        # After the first character ICD-10 avoids I, L and O, which look like digits. Y93.I is the exception.
        "icd10": r"(?:[A-Z]\d?|QA)|(?:[A-Z]\d|QA)[0-9A-HJKMNP-Z]{1,5}|Y93I\d?",
        "snomed": r"\d{6,18}",
    },
    "procedure": {"icd9": r"\d{2,4}", "icd10": r"[0-9BCDFGHX][0-9A-HJ-NP-Z]{0,6}"},
}

# A category of AHRQ's Clinical Classifications Software (CCS), or a range of them such as "11-45".
Categories = tuple[StrictInt | str, ...]


def _bounds(entry: str) -> tuple[str, str]:
    low, _, high = entry.upper().replace(".", "").replace(" ", "").partition("-")
    return low, high or low


@cache
def _rows(table: str) -> list[dict[str, str]]:
    with resource(f"sql/codes/{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _categories_in(entry: int | str, kind: str) -> list[str]:
    known = [row["ccs"] for row in _rows("cms/ccs_names") if row["kind"] == kind]
    low, _, high = str(entry).replace(" ", "").partition("-")
    high = high or low
    if low not in known or high not in known or int(low) > int(high):
        raise ValueError(f'"{entry}" is no CCS {kind} category. sql/codes/cms/ccs_names.csv lists them.')
    return [category for category in known if int(low) <= int(category) <= int(high)]


class Codes(Settings):
    """ICD prefixes ("I50") or ranges of them ("S00-T34"), and CCS categories of both systems or of one."""

    kind: ClassVar[str]

    icd9: tuple[str, ...] = ()
    icd10: tuple[str, ...] = ()
    ccs: Categories = ()
    icd9_ccs: Categories = ()
    icd10_ccs: Categories = ()

    @field_validator("icd9", "icd10", "snomed", check_fields=False)
    @classmethod
    def _refuse_typos(cls, entries: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        form = re.compile(_FORMS[cls.kind][str(info.field_name)])
        what = f"{info.field_name} {'procedure ' * (cls.kind == 'procedure')}code"
        for entry in entries:
            low, high = _bounds(entry)
            if not (form.fullmatch(low) and form.fullmatch(high) and low <= high):
                raise ValueError(f'"{entry}" is no {what}. Is a letter typed for a digit?')
            if cls.kind == "procedure" and re.search(r"\b\d\.", entry):
                raise ValueError(f'"{entry}" is no {what}. Write two digits before the dot, as in "00.66".')
        return entries

    @field_validator("ccs", "icd9_ccs", "icd10_ccs")
    @classmethod
    def _refuse_unknown_categories(cls, entries: Categories) -> Categories:
        for entry in entries:
            _categories_in(entry, cls.kind)
        return entries

    def __bool__(self) -> bool:
        return any(entries for key, entries in self if key != "seventh_characters")

    def ranges(self) -> list[dict[str, str]]:
        """Inclusive bounds on `system:code`. `~` sorts after every character of a code."""
        return [
            {"low": f"{system}:{low}", "high": f"{system}:{high}~"}
            for system, listed in (("icd9", self.icd9), ("icd10", self.icd10))
            for low, high in map(_bounds, listed)
        ]

    def categories(self) -> list[str]:
        """Each as `system:category`."""
        return [
            f"{system}:{category}"
            for system, own in (("icd9", self.icd9_ccs), ("icd10", self.icd10_ccs))
            for entry in (*self.ccs, *own)
            for category in _categories_in(entry, self.kind)
        ]


class CodeSet(Codes):
    """Diagnoses. SNOMED codes are whole, and bring their listed subtypes."""

    kind = "diagnosis"

    snomed: tuple[str, ...] = ()
    seventh_characters: tuple[str, ...] = ()

    def ranges(self) -> list[dict[str, str]]:
        subtypes = (row["code"] for row in _rows("snomed_subtypes") if row["parent"] in self.snomed)
        whole = map(_bounds, (*self.snomed, *subtypes))
        return super().ranges() + [{"low": f"snomed:{low}", "high": f"snomed:{high}"} for low, high in whole]


class ProcedureSet(Codes):
    """Procedures. `other` codes, such as CPT's or a hospital's own, are whole and match in any system."""

    kind = "procedure"

    other: tuple[str, ...] = ()

    def ranges(self) -> list[dict[str, str]]:
        whole = (f"other:{code.upper()}" for code in self.other)
        return super().ranges() + [{"low": code, "high": code} for code in whole]
