"""Sets of diagnosis codes, refused at load when a code cannot exist."""

import csv
import re
from functools import cache

from pydantic import ValidationInfo, field_validator

from readmit_dag.resources import resource
from readmit_dag.settings.toml_files import Settings

_FORMS = {
    "icd9": re.compile(r"\d{2,5}|V\d{1,4}|E\d{2,4}"),
    # After the first character ICD-10 avoids I, L and O, which look like digits. Y93.I is the exception.
    "icd10": re.compile(r"(?:[A-Z]\d?|QA)|(?:[A-Z]\d|QA)[0-9A-HJKMNP-Z]{1,5}|Y93I\d?"),
    "snomed": re.compile(r"\d{6,18}"),
}


def _bounds(entry: str) -> tuple[str, str]:
    low, _, high = entry.upper().replace(".", "").replace(" ", "").partition("-")
    return low, high or low


@cache
def _snomed_subtypes() -> list[dict[str, str]]:
    with resource("sql/codes/snomed_subtypes.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class CodeSet(Settings):
    """ICD prefixes ("I50") or ranges of them ("S00-T34"), and SNOMED codes with their listed subtypes."""

    icd9: tuple[str, ...] = ()
    icd10: tuple[str, ...] = ()
    snomed: tuple[str, ...] = ()
    seventh_characters: tuple[str, ...] = ()

    @field_validator("icd9", "icd10", "snomed")
    @classmethod
    def _refuse_typos(cls, entries: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        form = _FORMS[str(info.field_name)]
        for entry in entries:
            low, high = _bounds(entry)
            if not (form.fullmatch(low) and form.fullmatch(high) and low <= high):
                raise ValueError(f'"{entry}" is no {info.field_name} code. Is a letter typed for a digit?')
        return entries

    def ranges(self) -> list[dict[str, str]]:
        """Inclusive bounds on `system:code`. `~` sorts after every character of a code."""
        subtypes = (row["code"] for row in _snomed_subtypes() if row["parent"] in self.snomed)
        entries = {"icd9": self.icd9, "icd10": self.icd10, "snomed": (*self.snomed, *subtypes)}
        return [
            {"low": f"{system}:{low}", "high": f"{system}:{high}{'' if system == 'snomed' else '~'}"}
            for system, listed in entries.items()
            for low, high in map(_bounds, listed)
        ]
