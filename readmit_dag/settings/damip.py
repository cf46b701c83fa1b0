"""A study's settings for the DAMIP rule and the swarm that picks its factors."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from readmit_dag.settings.toml_files import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]


class Damip(Settings):
    alpha: Fraction = 0.3
    solver: Literal["scan", "program"] = "scan"
    max_program_rows: PositiveInt = 1000
    time_limit: PositiveFloat = 120.0
    max_factors: Annotated[int, Field(ge=1, le=10)] = 10
    min_accuracy: Fraction = 0.7
    inertia: Fraction = 0.73
    own_pull: NonNegativeFloat = 1.5
    neighbour_pull: NonNegativeFloat = 1.5
    # The features by whose values the rows are searched again.
    site: str = "site"
    acuity: str = "acuity"
    # The rule answers with this word, with "no" before it, or with "reserved".
    event: Annotated[str, Field(min_length=1)] = "return"
