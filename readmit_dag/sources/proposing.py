"""Proposes a source's settings, from the names and codes that EHR exports commonly use."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from readmit_dag.database import Database, code_table, connect, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.columns import Expression
from readmit_dag.settings.project import Project
from readmit_dag.settings.source import Format, TableMapping
from readmit_dag.sources.extract import Extract, SourceFileGroup
from readmit_dag.sources.listing import has_name, is_readable, matching, named
from readmit_dag.sources.mapping import MappedPart
from readmit_dag.sources.meanings import allowed_values, stated_meanings
from readmit_dag.sources.queries import users_sql
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.text_files import squashed
from readmit_dag.sources.time_columns import propose_time, related_headers
from readmit_dag.tables import TABLES, Table

# A format's file, and columns of it that no other format has.
_SIGNS: dict[Format, tuple[str, ...]] = {
    "omop": ("visit_occurrence", "visit_concept_id"),
    "mimic-iv": ("patients", "anchor_age"),
    "synthea": ("encounters", "encounterclass", "reasoncode"),
}
_MOST_LISTED = 12


@dataclass
class Proposal:
    """One table's settings, and what is left for a person to settle."""

    file: str | None = None
    columns: dict[str, str | Expression] = field(default_factory=dict)
    values: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)


def _common_names(table: str, column: str = "") -> list[str]:
    """Of a table's files, or of one of its columns. The likeliest is first."""
    rows = (
        row for row in code_table("export_names") if row["table"] in (table, "") and row["column"] == column
    )
    return [column or table, *(name for row in rows for name in row["names"].split(";"))]


class Proposer:
    def __init__(self, project: Project) -> None:
        self.project, self.extract = project, Extract(project)
        # The ids in `patients`, which is tried out first.
        self._patients: pl.DataFrame | None = None

    def _headers(self, path: Path, expected: list[str]) -> list[str]:
        with connect(self.project) as database:
            return Reader(database, expected, renames=False).show("file", [self.extract.root / path])

    def recognise(self) -> Format:
        if "encounter" in self.extract.resource_types.values():
            return "fhir"
        for found, (name, *columns) in _SIGNS.items():
            with suppress(ReadmitError):
                for path in named(self.extract.files, name, "")[:1]:
                    if set(columns) <= set(map(plain_name, self._headers(path, columns))):
                        return found
        return "native"

    def propose(self) -> tuple[dict[str, Proposal], list[Path]]:
        """Each table's proposal, and the files that none of them reads."""
        proposals = {name: Proposal() for name in TABLES}
        if self.extract.source.format != "native":
            for name, proposal in proposals.items():
                try:
                    self._try_out(TABLES[name], self.extract.parts(TABLES[name]), proposal)
                except ReadmitError as error:
                    proposal.unsettled.append(str(error))
            return proposals, []
        groups, unread = self._groups()
        for name, proposal in proposals.items():
            self._propose_native(TABLES[name], groups[name], proposal)
        return proposals, unread

    def _groups(self) -> tuple[dict[str, dict[str, list[Path]]], list[Path]]:
        """By table, the files whose name speaks of it, by the pattern that they share."""
        groups: dict[str, dict[str, list[Path]]] = defaultdict(dict)
        unread = []
        for path in self.extract.files:
            # The last telling word says what the rows are, as in patient_visits or encounter_dx.
            words = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|\d+", "_", str(path))).split("_")
            tables = [name for word in words for name in TABLES if word in _common_names(name)]
            if tables and is_readable(path):
                pattern = re.sub(r"\d([\d_-]*\d)?", "*", str(path)).replace("[", "[[]")
                groups[tables[-1]].setdefault(pattern, []).append(path)
            else:
                unread.append(path)
        return groups, unread

    def _propose_native(self, table: Table, groups: dict[str, list[Path]], proposal: Proposal) -> None:
        if not groups:
            if table.is_required:
                proposal.unsettled.append("No file's name says that it holds this table. Set file.")
            return
        pattern = min(groups, key=lambda each: (not has_name(groups[each][0], table.name), len(each)))
        paths = matching(self.extract.files, pattern)
        if others := [each for each in groups if each != pattern]:
            proposal.unsettled.append(
                f"{', '.join(others)} may belong here too, and is not read. Widen file if it has the same "
                'columns; else combine the files with format = "sql".'
            )
        if others or not has_name(paths[0], table.name) or len(paths[0].parts) > 1:
            proposal.file = pattern
        try:
            with connect(self.project) as database, users_sql(str(paths[-1])):
                is_complete = self._propose_columns(database, table, paths[-1], proposal)
            if is_complete:
                parts = [
                    SourceFileGroup(str(path), "FROM file", {"file": [self.extract.root / path]})
                    for path in paths
                ]
                self._try_out(table, parts, proposal)
        except ReadmitError as error:
            proposal.unsettled.append(str(error))

    def _propose_columns(self, database: Database, table: Table, path: Path, proposal: Proposal) -> bool:
        names = {column.name: _common_names(table.name, column.name) for column in table.read_columns}
        reader = Reader(database, [name for common in names.values() for name in common], renames=False)
        free = {squashed(header): header for header in reader.show("file", [self.extract.root / path])}
        native = {name: header for name in names if (header := free.pop(squashed(name), None))}
        is_complete = True
        for column in table.read_columns:
            found = [free[key] for key in dict.fromkeys(map(squashed, names[column.name])) if key in free]
            if column.name in native:
                found = [native[column.name], *found]
            chosen: str | Expression | None = next(iter(found), None)
            used = found[:1]
            if column.type == "time":
                related = list(dict.fromkeys([*found, *related_headers(names[column.name], free.values())]))
                chosen, used, doubt = propose_time(database, related)
                proposal.unsettled += filter(None, [doubt])
            if column.name in native and not isinstance(chosen, Expression):
                continue
            if chosen:
                proposal.columns[column.name] = chosen
                free = {key: header for key, header in free.items() if header not in used}
                if others := [header for header in found if header not in used]:
                    proposal.unsettled.append(
                        f'{column.name} is taken from "{used[0]}", but could be "{others[0]}".'
                    )
            elif column.is_required:
                proposal.unsettled.append(
                    f"No column of {path} looks like {column.name}. Set columns.{column.name}."
                )
                is_complete = False
        # One matching name may be chance, in a patient's row of a file without a header.
        is_header = len(native) + len(proposal.columns) > 1
        if is_header and free and table.name != "census" and (proposal.columns or not is_complete):
            proposal.unsettled.append(f"Columns that are not read: {', '.join(free.values())}.")
        return is_complete

    def _try_out(self, table: Table, parts: list[SourceFileGroup], proposal: Proposal) -> None:
        """Read the biggest part as a run would, for its codes and its spelling of dates."""
        part = max(parts, key=lambda each: sum(path.stat().st_size for path in each.paths))
        with connect(self.project) as database, users_sql(part.name):
            mapped = MappedPart(database, table, part, TableMapping(columns={**proposal.columns}))
            coded = mapped.set_meanings()
            if "disposition" in coded:
                _ask_about_numbers(database, mapped, proposal)
            if table.key == "patient_id" and table.key in mapped.headers:
                self._patients = database.frame(sql("staging/patient_ids"))
            if has_known := self._patients is not None:
                database.connection.register("known", self._patients)
            for column in mapped.columns:
                if allowed := allowed_values(column):
                    query = sql(
                        "staging/unknown_values",
                        column=column,
                        has_meanings=column.name in coded,
                        has_known=has_known,
                    )
                    _propose_values(database, query, column.name, allowed, proposal)
            if table.key:
                mapped.respelled(with_numbers=False)


def _ask_about_numbers(database: Database, mapped: MappedPart, proposal: Proposal) -> None:
    stated = stated_meanings(mapped.part.values.get("disposition", {}))
    database.set(stated_dispositions={"key": [*stated], "value": [*stated.values()]} if stated else None)
    query = sql(
        "staging/bare_dispositions", present=mapped.headers, is_ub04=False, has_own_codes=bool(stated)
    )
    if count := database.value(query):
        proposal.unsettled.append(
            f'"{mapped.headers["disposition"]}" has numbers in {count:,} rows, of no known system. '
            'If they are UB-04 status codes, set disposition_codes = "ub04". '
            "Otherwise give each its meaning under values.disposition."
        )


def _propose_values(
    database: Database, query: str, column: str, allowed: list[str], proposal: Proposal
) -> None:
    rules = [
        row for row in code_table("export_values") if row["column"] == column and row["value"] in allowed
    ]
    left = []
    for found in database.rows(query):
        text = found["quoted"]
        meanings = (
            rule["value"] for rule in rules if text and re.fullmatch(rule["pattern"], plain_name(text))
        )
        if meaning := next(meanings, None):
            proposal.values.setdefault(column, {}).setdefault(meaning, []).append(text)
        else:
            left.append(f'"{text}" ({found["total"]:,} rows)' if text else "values too rare to quote")
    if left:
        more = f" and {len(left) - _MOST_LISTED:,} more" if len(left) > _MOST_LISTED else ""
        listed = ", ".join(left[:_MOST_LISTED]) + more
        choices = "a measure of the data dictionary" if column == "measure" else ", ".join(allowed)
        proposal.unsettled.append(f"Unknown {column}: {listed}. Add to values.{column}, under {choices}.")
