"""Any table as it may be passed on: without counts of 1 to 10, or what would give them away."""

import re

import numpy as np
import polars as pl

from readmit_dag.evaluation.disclosure import can_show_part, is_small, lines_to_hide, showable_steps, shown
from readmit_dag.reports.results import Row

HIDDEN = "hidden"
# Every other column of whole numbers is taken to count patients.
_NOT_A_COUNT = re.compile(
    r"(^|_)(days?|step|point|rank|position|size|needed|parameters|pairs|features|factors|columns|subsets|qualifying)$"
)
# Counts that only fall, so that the drop from one line to the next is a count too.
_FALLING = "at_risk"


def _blanked(row: Row, names: list[str]) -> Row:
    return row | {name: HIDDEN for name in names if row[name] is not None}


def hide_small_counts(table: pl.DataFrame) -> list[Row]:
    """A line with a small count loses all its figures, and so do lines that would give it away.

    A line's largest count is taken as the whole of which the others are parts, so each rest is a count too.
    """
    names = [
        name for name, kind in table.schema.items() if kind.is_integer() and not _NOT_A_COUNT.search(name)
    ]
    figures = [*names, *table.select(pl.selectors.float()).columns]
    hidden = np.zeros(table.height, bool)
    if "is_hidden" in table:
        hidden |= table["is_hidden"].fill_null(False).to_numpy()
    if _FALLING in names:
        hidden |= ~np.array(showable_steps(table[_FALLING].fill_null(0).to_list()), bool)
    if names and table.height:
        counts = table.select(pl.col(names).cast(pl.Int64).fill_null(0)).to_numpy()
        hidden = lines_to_hide(np.hstack([counts, counts.max(axis=1, keepdims=True) - counts]), hidden)
    return [
        _blanked(row, figures) if is_hidden else row
        for row, is_hidden in zip(table.to_dicts(), hidden, strict=True)
    ]


def study_counts(study: Row) -> Row:
    """Only rows with a known outcome are counted: the others may be few, and would follow by subtraction."""
    study = {
        name: value
        for name, value in study.items()
        if name not in ("episodes", "patients", "train_events", "test_events")
    }
    small = [name for name in ("labelled", "labelled_patients") if is_small(study[name])]
    is_safe = can_show_part(study["events"], study["labelled"])
    return _blanked(study, small if is_safe else [*small, "events"])


def row_account(row: Row) -> Row:
    """Rows read are the sum of four parts. With one part hidden, the rows staged must be too."""
    small = [name for name, value in row.items() if isinstance(value, int) and is_small(value)]
    return _blanked(row, [*small, "staged"] if small else [])


def findings(table: pl.DataFrame) -> list[Row]:
    """A table's errors add up to its rejected rows. Warnings have no total."""
    errors = table.filter(severity="error").partition_by("table_name", maintain_order=True)
    others = table.filter(pl.col("severity") != "error").to_dicts()
    return [row for of_table in errors for row in hide_small_counts(of_table)] + [
        row | {"rows": shown(row["rows"])} if is_small(row["rows"]) else row for row in others
    ]


def recognised(row: Row) -> Row:
    """A rounded share without its counts, which would give away the rows staged."""
    is_safe = row["rows"] and can_show_part(row["recognised"], row["rows"])
    share = round(row["recognised"] / row["rows"], 2) if is_safe else HIDDEN
    return {"table_name": row["table_name"], "what": row["what"], "share_recognised": share}
