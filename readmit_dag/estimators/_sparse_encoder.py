"""From a table of numbers, categories, codes and texts to a sparse matrix."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from readmit_dag.estimators import _columns as columns
from readmit_dag.estimators._base import TableTransformer
from readmit_dag.estimators._bins import fit_bins, ranks_of
from readmit_dag.estimators._flags import Values, worth_keeping
from readmit_dag.estimators._terms import terms_of


class SparseEncoder(TableTransformer):
    """Turn a table into a sparse float32 matrix. It uses no outcome, and fills no common gap.

    A number becomes its rank, between 0 and 1, and is absent where it is missing. Each level of a category
    and item of a list becomes a flag, named `column=value`. A column with many values also gets a flag, named
    `column~term`, for each of their words and prefixes. Columns that have most of these terms in common, such
    as a first and a second diagnosis, share those flags.

    Parameters
    ----------
    min_patients : a flag, or a bin of a number, is stored only if this many patients have it.
    max_plain_levels : a column with more values than this gets flags for their terms.
    diagnoses, procedures : the columns whose ICD codes also get a flag for AHRQ's category.

    Attributes
    ----------
    sources_ : the input column of each output column.
    bins_ : for each number, the edges of its bins and their ranks.
    pools_ : for each column that has terms, the column that their flags are named after.
    """

    _parameter_constraints: ClassVar = {
        "min_patients": [Interval(Integral, 1, None, closed="left")],
        "max_plain_levels": [Interval(Integral, 0, None, closed="left")],
        "diagnoses": ["array-like"],
        "procedures": ["array-like"],
    }

    def __init__(
        self,
        min_patients: int = 11,
        max_plain_levels: int = 30,
        diagnoses: Sequence[str] = (),
        procedures: Sequence[str] = (),
    ) -> None:
        self.min_patients = min_patients
        self.max_plain_levels = max_plain_levels
        self.diagnoses = diagnoses
        self.procedures = procedures

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` names each row's patient; without it every row counts as one."""
        self.fit_transform(X, y, groups)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> sparse.csr_matrix:
        frame = self._read_training(X)
        if others := self._columns_of(columns.OTHER):
            raise TypeError(f"Columns {others} are not numbers, categories or lists. Convert or drop them.")
        patients = columns.patient_numbers(groups, frame)
        bins = {
            name: fit_bins(columns.numbers(frame[name]), patients, self.min_patients)
            for name in self._columns_of(columns.NUMBER)
        }
        self.bins_ = {name: found for name, found in bins.items() if found[1].any()}
        values = Values.of(frame, self._columns_of(columns.CATEGORY, columns.LIST))
        self.pools_ = self._pools(values)
        of_values = self._flags_of(values)
        # Of flags that mark the same rows, the earliest is kept: a term before a value.
        names = sorted(dict.fromkeys(flag for own in of_values for flag in own), key=lambda f: f[1][0] == "=")
        flags = values.flagged(of_values, names)
        kept = worth_keeping(flags, patients, self.min_patients)
        outputs = [*((name, "") for name in self.bins_), *(names[place] for place in kept)]
        # No model takes an empty matrix, so one column of zeros stands in when nothing varies.
        self._set_outputs(outputs or [(frame.columns[0], "")])
        return self._beside_ranks(frame, flags[:, kept])

    def transform(self, X: Any) -> sparse.csr_matrix:
        frame = self._read(X)
        values = Values.of(frame, self._columns_of(columns.CATEGORY, columns.LIST))
        names = list(zip(self.sources_, self.suffixes_, strict=True))[len(self.bins_) :]
        return self._beside_ranks(frame, values.flagged(self._flags_of(values), names))

    def _terms(self, name: str, value: str) -> tuple[str, ...]:
        kind = "diagnoses" if name in self.diagnoses else "procedures" if name in self.procedures else None
        return () if value == columns.MISSING else terms_of(value, kind)

    def _pools(self, values: Values) -> dict[str, str]:
        pools: dict[str, str] = {}
        pooled: dict[str, set[str]] = {}
        for name, levels in values.levels.items():
            if len(levels) > self.max_plain_levels or name in (*self.diagnoses, *self.procedures):
                own = {term for level in levels for term in self._terms(name, level)}
                alike = (
                    other
                    for other, terms in pooled.items()
                    if 2 * len(own & terms) > min(map(len, (own, terms)))
                )
                pools[name] = next(alike, name)
                pooled.setdefault(pools[name], own)
        return pools

    def _flags_of(self, values: Values) -> list[list[tuple[str, str]]]:
        """For each value, the column and suffix of each flag that it raises."""
        found = []
        for name, levels in values.levels.items():
            pool = self.pools_.get(name)
            for level in levels:
                terms = self._terms(name, level) if pool else ()
                found.append([*((str(pool), f"~{term}") for term in terms), (name, f"={level}")])
        return found

    def _beside_ranks(self, frame: pl.DataFrame, flags: sparse.csr_matrix) -> sparse.csr_matrix:
        ranks = np.zeros((frame.height, len(self.sources_) - flags.shape[1]), np.float32)
        for place, (name, bins) in enumerate(self.bins_.items()):
            ranks[:, place] = ranks_of(columns.numbers(frame[name]), *bins)
        return sparse.hstack([sparse.csr_matrix(ranks), flags], format="csr")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
