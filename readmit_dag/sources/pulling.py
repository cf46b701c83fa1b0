"""Copies what a run needs of the source database. A piece whose rows are as before keeps its file."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from readmit_dag.database import Database, connect, identifier, literal, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.remote.batches import Kind
from readmit_dag.remote.snapshot import Since, Snapshot, snapshot_of
from readmit_dag.settings.project import Project
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.needs import Need, needs_of
from readmit_dag.sources.pulled import RECORD_FILE, PulledTable, PullRecord, file_of, last_pull, pulled_folder
from readmit_dag.sources.text_files import squashed
from readmit_dag.storage.files import hard_link
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.manifests import damaged_output, folder_with_manifest
from readmit_dag.storage.scratch import scratch_folder
from readmit_dag.tables import Table

# The server may put a time in another day than its text does.
_MARGIN = timedelta(days=2)
_USUAL_MEMORY = 400_000_000
_BY_PIECE = "(FORMAT parquet, PARTITION_BY _piece)"


def pull(
    project: Project,
    tables: Collection[Table],
    in_use: Collection[str],
    now: datetime,
    on_table: Callable[[str], None],
) -> bool:
    """Replace the last copy in one step, and tell whether any table differs from it."""
    target = pulled_folder(project.output)
    last = None if damaged_output(target) else last_pull(project.output)
    before = last.tables if last else {}
    with folder_with_manifest(target, is_cache=True) as folder, snapshot_of(project) as snapshot:
        record = PullRecord(pulled_at=now, names=snapshot.names)
        needs = needs_of(project, snapshot.names, tables, in_use)
        wanted = [name for name, need in needs.items() if need.readers & set(in_use)]
        # A mistake in the last query shows at once, and no table can be truncated while it waits its turn.
        for name in filter(snapshot.can_nest, wanted):
            snapshot.columns(name)
        for name, need in needs.items():
            if name in wanted:
                on_table(name)
                record.tables[name] = _pull_table(
                    project, snapshot, name, need, before.get(name), now, folder
                )
            elif need.partial and name in before:  # A run that doesn't read it must not cost a full pull.
                record.tables[name] = before[name]
            for piece in record.tables[name].pieces if name in record.tables else ():
                if not (folder / file_of(name, piece)).exists():
                    hard_link(target / file_of(name, piece), folder / file_of(name, piece))
        (folder / RECORD_FILE).write_text(record.model_dump_json())
    return any(name not in before or before[name].pieces != record.tables[name].pieces for name in wanted)


def _in_little_memory(project: Project) -> Project:
    """To split a table into months, DuckDB takes all the memory that it may."""
    limit = project.settings.memory_limit or _USUAL_MEMORY
    return replace(project, settings=project.settings.model_copy(update={"memory_limit": limit}))


def _date_column(snapshot: Snapshot, name: str, stated: str) -> str:
    columns = snapshot.columns(name)
    for column in columns:
        if squashed(column) == squashed(stated):
            return column
    raise ReadmitError(
        f'readmit.toml: source.partial.{name}: no column "{stated}". {suggest(stated, columns)}'
    )


def _first_month(need: Need, before: PulledTable | None, request: str, now: datetime) -> date | None:
    """Counted from the last pull, so that a pause leaves no gap. None if a full pull is due."""
    if not (need.partial and before and before.request == request):
        return None
    if not 0 <= (now.date() - before.fully_pulled_at.date()).days < need.partial.full_pull_after_days:
        return None
    year, month = divmod(before.reached.year * 12 + before.reached.month - 1 - need.partial.months, 12)
    return date(year, month + 1, 1)


def _pull_table(
    project: Project,
    snapshot: Snapshot,
    name: str,
    need: Need,
    before: PulledTable | None,
    now: datetime,
    folder: Path,
) -> PulledTable:
    """It writes only the pieces that have changed."""
    dated_by = _date_column(snapshot, name, need.partial.date_column) if need.partial else None
    columns = list(filter(need.keeps, snapshot.columns(name))) if dated_by else []
    request = digest(
        snapshot.identity, snapshot.queries.get(name), columns, dated_by, project.settings.timezone
    )
    start = _first_month(need, before, request, now)
    known = before.pieces if before else {}
    with scratch_folder(project.output) as scratch:
        since = Since(dated_by, start - _MARGIN) if dated_by and start else None
        kinds = snapshot.stream(name, scratch / "arrived.parquet", need.keeps, since)
        with connect(_in_little_memory(project)) as database:
            database.view("arrived", f"FROM {parquet(scratch / 'arrived.parquet')}")
            pieces = _pieces(database, kinds, dated_by)
            if "no date" in pieces:
                raise ReadmitError(
                    f'readmit.toml: source.partial.{name}: "{dated_by}" has {pieces["no date"][0]:,} values '
                    "that are not dates. Name a column of dates or times."
                )
            if start:
                old = {piece for piece in {*known, *pieces} if "" < piece < f"{start:%Y-%m}"}
                pieces = {piece: found for piece, found in pieces.items() if piece not in old}
                pieces |= {piece: found for piece, found in known.items() if piece in old}
            pieces = pieces or {"": (0, digest(kinds))}
            changed = [piece for piece, found in pieces.items() if known.get(piece) != found]
            _write(database, kinds, dated_by, {piece: folder / file_of(name, piece) for piece in changed})
    return PulledTable(
        request=request,
        pieces=pieces,
        fully_pulled_at=before.fully_pulled_at if before and start else now,
        reached=(min(now, project.as_of or now) - timedelta.resolution).astimezone(project.zone).date(),
    )


def _pieces(database: Database, kinds: dict[str, Kind], dated_by: str | None) -> dict[str, tuple[int, str]]:
    found = database.rows(sql("pull/pieces", columns=list(kinds), date_column=dated_by))
    return {each["piece"]: (each["rows"], digest(kinds, each["fingerprint"])) for each in found}


def _write(database: Database, kinds: dict[str, Kind], dated_by: str | None, files: dict[str, Path]) -> None:
    if not files:
        return
    # Oracle's id 7 arrives as 7.0000000000. Among fractions, 428.0 may be a code.
    is_whole = "SELECT bool_and(NOT regexp_matches({}, '\\.0*[1-9]')) FROM arrived".format
    whole = [
        name for name in kinds if kinds[name] == "decimal" and database.value(is_whole(identifier(name)))
    ]
    database.execute("SET preserve_insertion_order = false")
    typed = sql("pull/typed", kinds=kinds, whole=whole, date_column=dated_by)
    if not dated_by:
        database.write(typed, files[""])
        return
    split, chosen = database.scratch / "pieces", ", ".join(literal(f"m{piece}") for piece in files)
    database.execute(f"COPY (FROM ({typed}) WHERE _piece IN ({chosen})) TO {literal(split)} {_BY_PIECE}")
    for piece, path in files.items():
        # DuckDB starts a further file for a piece that it had to close.
        written = sorted(split.glob(f"_piece=m{piece}/*.parquet"))
        if len(written) == 1:
            written[0].rename(path)
        else:
            no_rows = f"SELECT * EXCLUDE (_piece) FROM ({typed}) LIMIT 0"
            database.write(f"FROM {parquet(*written)}" if written else no_rows, path)


def copy_tables(project: Project, names: Collection[str], folder: Path, most_rows: int | None = None) -> None:
    """With all their columns, as `<name>.parquet`, for a first look at a database."""
    with snapshot_of(project) as snapshot, connect(project) as database:
        for name in names:
            kinds = snapshot.stream(
                name, arrived := database.scratch / "arrived.parquet", most_rows=most_rows
            )
            database.view("arrived", f"FROM {parquet(arrived)}")
            _write(database, kinds, None, {"": folder / file_of(name)})
