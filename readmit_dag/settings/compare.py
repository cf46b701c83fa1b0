"""An outside score, such as a vendor's, that a study's model is judged beside."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from readmit_dag.errors import SettingsError
from readmit_dag.settings.toml_files import Settings, read_toml

_Written = Annotated[str, Field(pattern=r"[^\W_]")]


class Compare(Settings):
    fact: _Written | None = None
    # Of `encounters`, or of a prepared table.
    column: _Written | None = None
    title: str | None = None
    # When a column of `encounters` gets its value.
    known: Literal["start", "end"] = "end"
    # A fact that is older than this at the time of prediction counts as lacking.
    max_age_days: PositiveInt | None = None
    lower_is_riskier: bool = False

    @model_validator(mode="after")
    def _names_one_score(self) -> Self:
        if bool(self.fact) == bool(self.column):
            raise ValueError("set either fact or column")
        if self.column and self.max_age_days:
            raise ValueError("max_age_days is for a fact, since a column has no time of its own")
        return self

    @property
    def name(self) -> str:
        return self.fact or self.column or ""


def compared_names(study_files: Iterable[Path]) -> tuple[str, ...]:
    """Of every study file, run or not, so that leaving a study out never makes its score an input."""
    names = set()
    for path in study_files:
        with suppress(SettingsError):
            if isinstance(stated := read_toml(path).get("compare"), dict):
                names |= {str(stated[key]) for key in ("fact", "column") if key in stated}
    return tuple(sorted(names))
