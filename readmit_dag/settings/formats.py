"""The source formats' names, apart from the settings so that `--help` need not import those."""

from typing import Literal

Format = Literal["native", "mimic-iv", "omop", "fhir", "synthea", "sql"]
