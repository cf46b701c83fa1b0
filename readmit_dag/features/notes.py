"""What a reader must know about a study's features."""

from readmit_dag.database import Database
from readmit_dag.features.facts import notes_on_facts
from readmit_dag.settings.study import Study

# For each family that rests on Charlson's conditions: a column that is missing when they are, and its name.
_NEEDS_CHARLSON = {"diagnoses": ("charlson_index", "Charlson's index"), "lace": ("lace", "LACE")}


def notes_on_features(database: Database, study: Study) -> list[str]:
    """`database` has the checked tables, and the study's `features`."""
    notes = _on_charlson(database, study)
    if "hospital_score" in study.features.families and (rows := _rows_without(database, "hospital_score")):
        notes.append(
            f"The HOSPITAL score could not be worked out for {rows}, for lack of labs, procedures or "
            "diagnoses. There the value is missing, not 0."
        )
    return [*notes, *notes_on_facts(database)] if "facts" in study.features.families else notes


def _rows_without(database: Database, column: str) -> str | None:
    """In words, because a count might be small enough to point to a patient."""
    share = database.value(f"SELECT avg(({column} IS NULL)::INTEGER) FROM features")
    return None if not share else "any row" if share == 1 else "most rows" if share > 0.5 else "some rows"


def _on_charlson(database: Database, study: Study) -> list[str]:
    used = [each for family, each in _NEEDS_CHARLSON.items() if family in study.features.families]
    if not used:
        return []
    columns, names = zip(*used, strict=True)
    if not (rows := _rows_without(database, columns[0])):
        return []
    return [
        f"{' and '.join(names)} could not be worked out for {rows}, for lack of ICD diagnosis codes. "
        "There the value is missing, not 0."
    ]
