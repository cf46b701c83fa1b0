"""What the transformers of tables share: Polars inside, the caller's kind of table outside."""

from collections import Counter
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from readmit_dag.estimators._columns import CATEGORY, LIST, NUMBER, OTHER, kind_of

_DTYPES: dict[str, Any] = {NUMBER: pl.Float32, CATEGORY: pl.String, LIST: pl.List(pl.String), OTHER: pl.Null}


class TableTransformer(TransformerMixin, BaseEstimator):
    """Reads tables of mixed columns, and names each output by an input column and a suffix."""

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        renamed = dict(zip(self.kinds_, names, strict=True))
        pairs = zip(self.sources_, self.suffixes_, strict=True)
        return np.array([f"{renamed[source]}{suffix}" for source, suffix in pairs], dtype=object)

    def _set_outputs(self, outputs: list[tuple[str, str]]) -> None:
        names = Counter(source + suffix for source, suffix in outputs)
        if repeated := [source for source, suffix in outputs if suffix and names[source + suffix] > 1]:
            raise ValueError(
                f"{type(self).__name__} makes a column from {repeated[0]!r} whose name is already taken. "
                "Rename one of the two."
            )
        self.sources_ = [source for source, _ in outputs]
        self.suffixes_ = [suffix for _, suffix in outputs]

    def _read_training(self, X: Any) -> pl.DataFrame:
        self._validate_params()
        frame = self._to_polars(X, reset=True)
        if frame.is_empty():
            raise ValueError(f"{type(self).__name__} needs at least one row and one column.")
        self.kinds_ = {name: kind_of(dtype) for name, dtype in frame.schema.items()}
        return frame

    def _read(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        frame = self._to_polars(X, reset=False)
        frame.columns = list(self.kinds_)
        for position, (column, kind) in enumerate(
            zip(frame.get_columns(), self.kinds_.values(), strict=True)
        ):
            if kind_of(column.dtype) == kind:
                continue
            if column.null_count() < len(column):
                raise ValueError(
                    f"Column {column.name!r} was of kind {kind} in training, not {column.dtype}."
                )
            # A column with no value in it has whatever type its reader guessed.
            frame.replace_column(position, pl.Series(column.name, dtype=_DTYPES[kind]).clear(len(column)))
        return frame

    def _to_polars(self, X: Any, reset: bool) -> pl.DataFrame:
        if isinstance(X, pl.DataFrame):
            frame = validate_data(self, X, reset=reset, skip_check_array=True).clone()
        elif nw.dependencies.is_pandas_dataframe(X):
            frame = pl.from_pandas(validate_data(self, X, reset=reset, skip_check_array=True))
        else:
            floats = [np.float64, np.float32]
            array = validate_data(self, X, reset=reset, dtype=floats, ensure_all_finite="allow-nan")
            frame = pl.from_numpy(array, orient="row")
        if not hasattr(self, "feature_names_in_"):
            frame.columns = [f"x{position}" for position in range(frame.width)]
        return frame

    def _columns_of(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds_.items() if kind in kinds]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class FrameTransformer(TableTransformer):
    """Gives back the kind of table that it was given, with the columns it doesn't handle untouched."""

    def transform(self, X: Any) -> Any:
        frame = self._read(X)
        changed = {column.name: column for column in self._changed_columns(frame)}
        names = self.get_feature_names_out().tolist()
        if nw.dependencies.is_pandas_dataframe(X):
            pandas = nw.get_native_namespace(X)
            original = X.set_axis(frame.columns, axis="columns")
            columns = {
                name: (changed[name].to_pandas() if name in changed else original[name]) for name in names
            }
            return pandas.DataFrame({name: column.array for name, column in columns.items()}, index=X.index)
        result = pl.DataFrame([changed[name] if name in changed else frame[name] for name in names])
        if isinstance(X, pl.DataFrame):
            return result
        return result.to_numpy(writable=True).astype(
            np.float32 if frame.dtypes[0] == pl.Float32 else float, copy=False
        )

    def _changed_columns(self, frame: pl.DataFrame) -> list[pl.Series]:
        """The columns that this step replaces or adds."""
        return []


def flag(name: str, is_set: np.ndarray) -> pl.Series:
    return pl.Series(name, is_set.astype(np.float32))
