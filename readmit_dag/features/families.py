"""Runs a study's families. Each sees only what was known at the rows of `prediction_points`."""

from readmit_dag.database import Database, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.features.facts import fact_names
from readmit_dag.resources import resource
from readmit_dag.settings.study import Study
from readmit_dag.sources.queries import tables_read_by

KEY_COLUMNS = ("encounter_id", "checkpoint_days")


def _context(database: Database, study: Study) -> dict[str, object]:
    assert study.cohort is not None
    census = database.columns("FROM census") if "census" in study.features.tables else {}
    return {
        "features": study.features,
        "at_triage": study.cohort.predicted_at == "triage",
        "role": study.role,
        "fact_names": fact_names(database) if "facts" in study.features.families else [],
        "census_columns": sorted(census.keys() - {"site", "counted_at"}),
    }


def _build(database: Database, name: str, file: str, context: dict[str, object], built: set[str]) -> None:
    query = sql(file, **context)
    for needed in tables_read_by(query, file):
        if needed not in built and resource(f"sql/features/common/{needed}.sql").exists():
            _build(database, needed, f"features/common/{needed}", context, built)
    database.table(name, query)
    built.add(name)


def build_family(database: Database, study: Study, family: str, built: set[str]) -> None:
    """Create `<family>_family`, after the common tables that it reads and that aren't `built` yet."""
    database.join_as_written()
    # DuckDB then takes many tables for empty, and would compare all rows with all in an ASOF join.
    database.execute("SET asof_loop_join_threshold = 0")
    _build(database, f"{family}_family", f"features/{family}", _context(database, study), built)


def _withhold_codes(database: Database, study: Study) -> None:
    """Give the codes that a companion must not see a later time, so that no family needs to know of them."""
    files = {"diagnoses": "backdated_diagnoses" if study.role == "mornings" else "withheld_diagnoses"}
    if "procedures" in study.features.tables:
        database.table("billed_codes", sql("coding/billed_codes"))
        files["procedures"] = "withheld_procedures"
    for table, file in files.items():
        database.execute(f"ALTER VIEW {table} RENAME TO all_{table}")
        database.view(table, sql(f"coding/{file}", source=f"all_{table}", role=study.role))


def build_features(database: Database, study: Study) -> str:
    """Compute each family, in a database of episodes that has `prediction_points`. Return their join."""
    if study.role:
        _withhold_codes(database, study)
    built: set[str] = set()
    keys = {}
    for family in dict.fromkeys(study.features.families):
        build_family(database, study, family, built)
        columns = database.columns(f"FROM {family}_family")
        keys[family] = ", ".join(name for name in KEY_COLUMNS if name in columns)
    taken = {*KEY_COLUMNS, *family_of_each_column(database, study)}
    if taken == set(KEY_COLUMNS) and not study.features.encounter_columns:
        raise ReadmitError(
            f"{study.name}.toml: features.families: there are no features, since no fact has 11 patients. "
            "Add facts to the extract, or another family."
        )
    for name in study.features.encounter_columns:
        if name in taken:
            raise ReadmitError(f"{study.name}.toml: features.encounter_columns: {name} is a feature already.")
    context = _context(database, study)
    if study.features.encounter_columns and "first_records" not in built:
        _build(database, "first_records", "features/common/first_records", context, built)
    return sql("features/common/joined", families=list(keys), keys=keys, has_windows=study.windows, **context)


def family_of_each_column(database: Database, study: Study) -> dict[str, str]:
    """Once the families are built."""
    return {
        column: family
        for family in study.features.families
        for column in database.columns(f"FROM {family}_family")
        if column not in KEY_COLUMNS
    }
