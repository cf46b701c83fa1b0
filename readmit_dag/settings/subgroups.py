"""Groups of visits in which a study's models are judged apart."""

from pydantic import NonNegativeInt

from readmit_dag.settings.cohort import Pattern
from readmit_dag.settings.toml_files import Settings


class Subgroup(Settings):
    """A visit is in the first subgroup that it fits, and those with complaints are tried first."""

    complaints: tuple[Pattern, ...] = ()
    min_age: NonNegativeInt | None = None
    max_age: NonNegativeInt | None = None
