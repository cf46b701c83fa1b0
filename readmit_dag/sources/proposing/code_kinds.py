"""Whether a column's codes are diagnoses or procedures, and of which system."""

import re
from collections.abc import Callable
from functools import cache

from readmit_dag.database import code_table
from readmit_dag.sources.proposing.names import words
from readmit_dag.sources.proposing.rows import Field

NO_CODE = re.compile(r"(?i)[\W_]+|-\d|0|none|nan|unknown|unk|invl|incn")
_SNOMED = re.compile(r"\d{3,15}[01]0\d")
_ICD_PROCEDURE = re.compile(r"\d\d?\.\d\d?|\d{2,4}|[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}")
_CPT = re.compile(r"(\d{4}[\dFTU]|[A-V]\d{4})(-\w\w)?")


@cache
def _categories() -> set[tuple[str, str]]:
    return {(row["system"], row["code"]) for row in code_table("cms/diagnosis_titles")}


def _first_code(text: str) -> str:
    """Of a cell that may have several codes, or words around one."""
    dotted = re.search(r"\b[A-Z]\d[0-9AB]\.\w{1,4}\b|(?<=[(\[])[\w.]{3,8}(?=[)\]])", text.upper())
    return dotted[0] if dotted else re.split(r"[^\w.]", text.upper().lstrip("[{\"' "))[0]


def systems_of(text: str) -> set[str]:
    """Those in which a cell could be a diagnosis."""
    code = _first_code(text)
    forms = {"icd10": r"([A-Z]\d\w)\.?\w{0,4}", "icd9": r"(\d{3}|V\d\d|E\d{3})\.?\d{0,2}"}
    found = {
        name
        for name, form in forms.items()
        if (m := re.fullmatch(form, code)) and (name, m[1]) in _categories()
    }
    return found | ({"snomed"} if _SNOMED.fullmatch(code) else set())


def coded_share(field: Field, test: Callable[[str], object]) -> float:
    coded = field.share(lambda text: not NO_CODE.fullmatch(text))
    return field.share(lambda text: not NO_CODE.fullmatch(text) and test(text)) / (coded or 1)


def is_empty(field: Field) -> bool:
    return all(map(NO_CODE.fullmatch, field.counts))


def _has_icd_procedures(field: Field) -> bool:
    return coded_share(field, lambda text: _ICD_PROCEDURE.fullmatch(_first_code(text))) >= 0.95


def has_diagnoses(field: Field) -> bool:
    # Among many of ICD-9's diagnoses, some have five digits or a letter. None of its procedures has.
    is_short = coded_share(field, re.compile(r"\d{4}").fullmatch) > 0.5 and all(
        len(each) < 5 for each in field.counts
    )
    return coded_share(field, systems_of) >= 0.7 and not (is_short and len(field.counts) > 50)


def has_procedures(field: Field) -> bool:
    """A site's own codes and SNOMED's pass too."""
    icd = coded_share(field, lambda text: systems_of(text) - {"snomed"})
    is_cpt = (
        coded_share(field, _CPT.fullmatch) >= 0.95
        and coded_share(field, lambda text: "icd10" in systems_of(text)) < 0.7
    )
    return _has_icd_procedures(field) or (is_cpt and "icd" not in words(field.name)) or icd < 0.5
