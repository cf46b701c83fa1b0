"""The worklist as a page and a CSV. They name patients, so they stay out of a release's `reports/`."""

import io
from collections.abc import Sequence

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


def worklist_csv(lists: Sequence[PublishedList], contact_columns: Sequence[str]) -> bytes:
    """With a byte-order mark, without which Excel misreads accents."""
    contacts = [name for name in contact_columns if name not in (*_FIRST, *_OTHERS)]
    text = io.StringIO()
    write_csv(
        text,
        [*_FIRST, *contacts, *_OTHERS],
        (row["contact"] | row for each in lists for row in each.patients),
    )
    return text.getvalue().encode("utf-8-sig")
