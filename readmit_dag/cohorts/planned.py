"""Which returns were planned: by the source's own marks, or by CMS's algorithm."""

from collections.abc import Iterator
from typing import Literal

from readmit_dag.database import Database, sql
from readmit_dag.settings.cohort import Outcome

# With `diagnoses`, there are no procedures, so the algorithm finds only the stays that are always planned.
PlannedBy = Literal["source", "codes", "diagnoses", "nothing"]
ALWAYS_PLANNED = "chemotherapy, radiotherapy, rehabilitation or delivery"


def _judge_by_codes(database: Database) -> PlannedBy | None:
    """None where too few stays have a principal diagnosis."""
    database.table("principal_diagnoses", sql("cohorts/planned/principal_diagnoses"))
    database.table("icd_procedures", sql("cohorts/planned/icd_procedures"))
    evidence = database.row(sql("cohorts/planned/evidence"))
    if not evidence["has_diagnoses"]:
        return None
    for kind, recorded, lists in (
        ("diagnoses", "principal_diagnoses", ("always", "acute")),
        ("procedures", "icd_procedures", ("always", "potential")),
    ):
        listed = sql("cohorts/planned/listed_codes", kind=kind, recorded=recorded, lists=lists)
        database.table(f"listed_{kind}", listed)
    database.table("planned_by_codes", sql("cohorts/planned/stays"))
    database.set(plans_by_codes=True, coded_until=database.value(sql("cohorts/planned/coded_until")))
    return "codes" if evidence["has_procedures"] else "diagnoses"


def find_planned(database: Database, outcome: Outcome) -> PlannedBy:
    """Create `planned_by_codes`, and set `$plans_by_codes` and `$coded_until`, in a database of episodes."""
    database.set(plans_by_codes=False, coded_until=None)
    database.table("planned_by_codes", "SELECT encounter_id FROM episodes LIMIT 0")
    is_marked = database.value(sql("cohorts/planned/is_marked"))
    wants_codes = "inpatient" in outcome.kinds and (outcome.planned == "codes" or not is_marked)
    by_codes = _judge_by_codes(database) if wants_codes else None
    return by_codes or ("source" if is_marked else "nothing")


def notes_on_planned(outcome: Outcome, planned_by: PlannedBy) -> Iterator[str]:
    if planned_by == "codes":
        yield (
            "Planned stays were found from their codes, by CMS's planned-readmission algorithm. "
            "A stay without a principal diagnosis counts as unplanned."
        )
    elif planned_by == "diagnoses":
        yield (
            "The extract has no ICD procedures, so planned surgery can't be seen, and any readmission counts "
            f"unless it is for {ALWAYS_PLANNED}. Export the procedures to leave planned surgery out."
        )
    elif planned_by == "nothing" and "inpatient" in outcome.kinds:
        yield (
            "The extract neither marks planned stays nor has an ICD principal diagnosis on most stays, so "
            "any readmission counts, and the rate is higher than that of unplanned ones. "
            "Export encounters.planned, or ranked diagnoses and procedures."
        )
    elif outcome.planned == "codes":
        yield (
            "The study asks for planned stays to be found from their codes, but most stays have no ICD "
            "principal diagnosis. The extract's own marks were used."
        )
