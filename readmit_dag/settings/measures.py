"""A measure that a project declares, beyond those of the data dictionary."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from readmit_dag.settings.source import Codes
from readmit_dag.settings.toml_files import Settings

# The macro `in_order` sorts no larger value.
_LARGEST = 49_000_000
Limit = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


class Measure(Settings):
    unit: Annotated[str, Field(min_length=1)]
    title: str | None = None
    loinc: Codes = ()
    # What is possible, not what is normal.
    min: Limit = 0
    max: Limit = _LARGEST
    # By other unit: what to multiply its values by.
    convert: dict[str, Annotated[PositiveFloat, Field(allow_inf_nan=False)]] = {}
    # Whether a value stands for a year, as a weight does, and not only for its own stay.
    standing: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        units = [unit.lower() for unit in (self.unit, *self.convert)]
        if len(set(units)) < len(units):
            raise ValueError("convert: name each other unit once, and not the measure's own")
        return self

    def as_row(self, name: str) -> dict[str, str]:
        """Like a row of sql/codes/measures.csv."""
        return {
            "measure": name,
            "category": "standing" if self.standing else "further",
            "unit": self.unit,
            "min": str(self.min),
            "max": str(self.max),
            "loinc": ";".join(self.loinc),
        }
