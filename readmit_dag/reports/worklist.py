"""Each list as a page and a CSV. They name patients, so they stay out of a release's `reports/`."""

import io
from collections.abc import Sequence

from readmit_dag.cohorts.mornings import LONGEST_STAY_DAYS
from readmit_dag.nightly.published import PublishedList
from readmit_dag.reports.pages import render
from readmit_dag.storage.csv_files import write_csv

_FIRST = ["study", "rank", "patient_id"]
_OTHERS = [
    "encounter_id",
    "risk",
    "is_flagged",
    "reasons",
    "discharged_at",
    "days_left",
    "site",
    "is_provisional",
    "window_days",
    "model_id",
    "scored_at",
    "risk_at_discharge",
    "discharge_encounter_id",
    "is_stale",
    "cautions",
]
_OF_INPATIENTS = ["encounter_id", "stay_day", "site", "unit", "risk", "reasons", "morning", "admitted_at"]
_OF_INPATIENTS += ["current_encounter_id", "model_id", "is_stale", "cautions"]


def worklist_page(lists: Sequence[PublishedList]) -> str:
    """What holds for every list is said once, at the top."""
    shown = [each for each in lists if not each.summary["why_none"]]
    of_models = {f"{lead}." for each in shown for lead in each.headline["cautions"]}
    everywhere = [
        caution
        for caution in (shown[0].cautions if shown else [])
        if caution not in of_models and all(caution in each.cautions for each in shown)
    ]
    return render("worklist.html", lists=lists, everywhere=everywhere, of_models=of_models)


def inpatients_page(lists: Sequence[PublishedList]) -> str:
    return render("inpatients.html", lists=lists, longest_days=LONGEST_STAY_DAYS)


def worklist_csv(lists: Sequence[PublishedList], contact_columns: Sequence[str]) -> bytes:
    return _csv(lists, contact_columns, _OTHERS)


def inpatients_csv(lists: Sequence[PublishedList], contact_columns: Sequence[str]) -> bytes:
    return _csv(lists, contact_columns, _OF_INPATIENTS)


def _csv(lists: Sequence[PublishedList], contact_columns: Sequence[str], others: Sequence[str]) -> bytes:
    """With a byte-order mark, without which Excel misreads accents."""
    contacts = [name for name in contact_columns if name not in (*_FIRST, *others)]
    text = io.StringIO()
    write_csv(
        text,
        [*_FIRST, *contacts, *others],
        (row["contact"] | row for each in lists for row in each.patients),
    )
    return text.getvalue().encode("utf-8-sig")
