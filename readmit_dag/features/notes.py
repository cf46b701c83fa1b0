"""What a reader must know about a study's features."""

from readmit_dag.database import Database
from readmit_dag.settings.study import Study

# For each family that rests on Charlson's conditions: a column that is missing when they are, and its name.
_NEEDS_CHARLSON = {"diagnoses": ("charlson_index", "Charlson's index"), "lace": ("lace", "LACE")}


def notes_on_features(database: Database, study: Study) -> list[str]:
    """`database` has the checked tables, and the study's `features`."""
    used = [each for family, each in _NEEDS_CHARLSON.items() if family in study.features.families]
    if not used:
        return []
    columns, names = zip(*used, strict=True)
    share = database.value(f"SELECT avg(({columns[0]} IS NULL)::INTEGER) FROM features")
    if not share:
        return []
    # Words, because a count might be small enough to point to a patient.
    rows = "any row" if share == 1 else "most rows" if share > 0.5 else "some rows"
    return [
        f"{' and '.join(names)} could not be worked out for {rows}, for lack of ICD diagnosis codes. "
        "There the value is missing, not 0."
    ]
