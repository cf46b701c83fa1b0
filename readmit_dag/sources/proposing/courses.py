"""Proposes whether an encounter was planned, whether it took place, and how it ended."""

from readmit_dag.settings.columns import Expression
from readmit_dag.sources.meanings import code_key
from readmit_dag.sources.proposing.draft import (
    YES,
    Draft,
    is_among,
    is_flag,
    is_native,
    meaning,
    withdrawn,
)
from readmit_dag.sources.proposing.names import fits, pieces, words
from readmit_dag.sources.proposing.rows import Field

# A bill or a claim may be pending or void for a visit that did take place.
_STATES = ({"status"}, {"cancelled"}, {"cancelled", "flag"})
_OF_THE_VISIT = {
    "encounter",
    "admission",
    "patient",
    "adt",
    "conf",
    "registration",
    "hospital",
    "name",
    "code",
    "id",
}


def choose_planned(draft: Draft) -> None:
    def has_electives(field: Field) -> bool:
        return (
            field.is_own
            and len(field.counts) < 20
            and any(code_key(each) == "elective" for each in field.counts)
        )

    for field in draft.candidates("planned") or filter(has_electives, draft.free):
        # As UB-04's type of admission, 1 is an emergency and not a yes.
        is_coded = "type" in words(field.name) or not all(map(is_flag, field.counts))
        if field.is_numeric and is_coded and not is_native(field, "planned"):
            draft.doubts.append(
                f'"{field.name}" has numbers of no known system, so planned is not read. '
                f'For UB-04\'s types of admission, set columns.planned = "{field.name}" '
                "and values.planned = { true = [3], false = [1, 2, 4, 5] }."
            )
            return
        if is_native(field, "planned") or has_electives(field) or draft.is_readable("planned", field):
            draft.take("planned", field)
            return
        if fits(field.name, "encounters", "planned") and field.counts:
            draft.doubts.append(
                f'"{field.name}" is not read: list its values under values.planned to read it as planned.'
            )


def choose_disposition(draft: Draft) -> None:
    def has_few_values(field: Field) -> bool:
        return 0 < len(field.counts) < 200 and "when" not in words(field.name)

    if draft.choose("disposition") or draft.choose("disposition", has_few_values, loosely=True):
        return
    # UB-04 calls it the patient's status, and gives it two digits.
    for field in (each for each in draft.free if each.is_own and each.is_numeric):
        if words(field.name) - {"code"} == {"patient", "status"} and all(
            len(each) == 2 for each in field.counts
        ):
            draft.take("disposition", field)
            return
    for field in [each for each in draft.candidates("died") if each.share(is_flag) == 1][:1]:
        draft.take("disposition", field)
        for text in field.counts:
            draft.add_value("disposition", "died" if code_key(text) in YES else "unknown", text)
        return
    draft.doubts.append(
        "No column looks like disposition. Transfers then count as returns, unless the stays touch."
    )


def choose_cancelled(draft: Draft) -> None:
    """A visit that never took place must not count as a return."""
    named = [each for each in draft.free if each.is_own and words(each.name) - _OF_THE_VISIT in _STATES]
    named = [each for each in named if not {"claim", "clm"} & set(pieces(each.name))]
    tests = [] if "deleted" in draft.columns else list(filter(None, map(withdrawn, draft.free)))
    for field in named:
        if "cancelled" in words(field.name) and field.share(is_flag) == 1:
            gone = [*(text for text in field.counts if code_key(text) in YES), *YES]
        elif any(meaning("planned", text) == "false" for text in field.counts):
            # Beside Urgent, a Scheduled visit is one that was planned.
            gone = [text for text in field.counts if meaning("void", text)]
        else:
            gone = [text for text in field.counts if meaning("cancelled", text)]
        if gone and "deleted" not in draft.columns:
            tests.append(is_among(field, gone))
            share = field.filled * field.share(gone.__contains__)
            draft.doubts.append(
                f'By "{field.name}", {share:.1%} of the rows never took place, and are left out.'
            )
        elif gone or (field.is_numeric and all(field not in (j.left for j in each.joins) for each in named)):
            draft.doubts.append(
                f'If "{field.name}" marks visits that never took place, leave those out with where.'
            )
    if tests:
        draft.set("deleted", Expression(sql=" OR ".join(tests)))
