"""A feature family is `sql/features/<name>.sql`, declared by the TOML file beside it."""

from functools import cache
from typing import Annotated

from pydantic import PositiveInt

from readmit_dag.resources import resource
from readmit_dag.settings.reasons import Declared, Result
from readmit_dag.settings.toml_files import Settings, one_of, read_toml, validate


class Family(Settings):
    # Raise it with any change to what a column means. Stored models are then held to their training values.
    version: PositiveInt
    # The staged tables that it reads, beyond those of every cohort.
    tables: tuple[str, ...] = ()
    is_known_at_triage: bool = True
    # Whether the mornings of a stay can use it though triage cannot.
    is_known_in_a_stay: bool = False
    # By column, where its name won't do as a title, and where a number has other limits than "0 or more".
    titles: dict[str, str] = {}
    limits: dict[str, tuple[int, int]] = {}
    # By column, in whose name `<measure>` and `<chapter>` stand for each of those.
    reasons: dict[str, Declared] = {}
    results: dict[str, Result] = {}


@cache
def families() -> dict[str, Family]:
    files = sorted(resource("sql/features").glob("*.toml"))
    return {path.stem: validate(Family, read_toml(path), path.name) for path in files}


FamilyName = Annotated[str, one_of("family", families)]
