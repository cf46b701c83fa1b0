"""A prepared table, with one row per visit, as a cohort and its features."""

from functools import partial
from pathlib import Path

from readmit_dag.cohorts.outcomes import outcome_in_words
from readmit_dag.cohorts.prepared_labels import doubtful_labels, empty_unknown_cells
from readmit_dag.cohorts.prepared_patients import likely_patient_column
from readmit_dag.cohorts.table import write_cohort, write_split
from readmit_dag.cohorts.wider import WIDER_FOLDER, learns_from_wider
from readmit_dag.database import Database, connect, identifier, parquet, sql
from readmit_dag.errors import ReadmitError
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import PreparedTable, Study
from readmit_dag.settings.toml_files import suggest
from readmit_dag.sources.queries import columns_read_by, users_sql
from readmit_dag.sources.reading import Reader, plain_name
from readmit_dag.sources.spellings import Respeller, rounded_ids
from readmit_dag.sources.text_files import squashed
from readmit_dag.storage.releases import FEATURES_FILE
from readmit_dag.storage.summaries import RESULTS_FOLDER, Summary

# Names that the pipeline's own columns have. A feature called so gets a suffix.
_RESERVED = {"encounter_id", "patient_id", "predicted_at", "label", "split", "window_days", "checkpoint_days"}
_RESERVED |= {"died_in_hospital", "_in_cohort"}

GROUPS_FILE, OUTSIDE_SCORES_FILE = "groups.parquet", "outside_scores.parquet"
# What results are split by, and the headers that it may have.
_GROUPS = {
    "sex": ("sex", "gender"),
    "age": ("age", "age_years", "age_band", "age_group"),
    "race": ("race",),
    "payer": ("payer", "payor", "payer_code", "insurance"),
    "site": ("site", "hospital", "facility"),
}


def _group_columns(headers: list[str]) -> dict[str, str]:
    found = {plain_name(header): header for header in headers}
    return {group: found[name] for group, names in _GROUPS.items() for name in names[::-1] if name in found}


def table_file(project: Project, study: Study) -> Path:
    assert study.table is not None
    path = project.path(study.table.path)
    if not path.is_file():
        raise ReadmitError(f"{study.name}.toml: table.path: there is no file {path}.")
    return path


def write_prepared_cohort(project: Project, study: Study, folder: Path) -> Summary:
    """Beside the cohort, this writes its features and its groups, which come from the same rows."""
    return _PreparedReader(project, study).write(folder)


class _PreparedReader:
    def __init__(self, project: Project, study: Study) -> None:
        assert study.table is not None
        self.project, self.study, self.path = project, study, table_file(project, study)
        self.table: PreparedTable = study.table
        self.where = f"{study.name}.toml: table"
        self.compared = study.compare.column if study.compare else None

    def write(self, folder: Path) -> Summary:
        with connect(self.project, {"missing": self.table.missing}) as database:
            headers = self._read(database)
            if in_label := self._in_label(headers):
                empty_unknown_cells(database, self.table.label, in_label, f"{self.where}.label")
            roles = self._roles(headers)
            features = self._features(headers, roles)
            self._respell(database, headers, roles)
            self._refuse_odd_rows(database, headers)
            database.table("column_kinds", sql("prepared/column_kinds", headers=headers))
            numbers = [kind["name"] for kind in database.rows("FROM column_kinds WHERE is_number")]
            context = {"headers": headers, "numbers": numbers, "features": features, "table": self.table}
            with users_sql(self.where, partial(self._without_column, self.where, headers)):
                database.table("eligibility", sql("prepared/rows", **context, **roles, in_label=in_label))
            self._refuse_bad_rows(database, in_label)
            self._ask_for_patients(database, headers, roles, features)
            categories = [self._header(headers, "categories", name) for name in self.table.categories]
            categories += [header for header, name in features.items() if name == "complaint"]
            context["categories"] = categories
            wider = self._write_wider(database, context, folder / WIDER_FOLDER)
            database.view("labelled", sql("prepared/labelled", is_wider=False))
            database.write(sql("prepared/features", **context, is_wider=False), folder / FEATURES_FILE)
            groups = sql("results/prepared_groups", columns=_group_columns(headers))
            database.write(groups, folder / GROUPS_FILE)
            if self.compared:
                scores = sql("prepared/outside_scores", header=self._compared_header(headers))
                database.write(scores, folder / OUTSIDE_SCORES_FILE)
            database.set(criteria=["All rows of the table", *filter(None, [self.table.where])])
            summary = write_cohort(database, self.study, folder)
            database.set(features=list(features))
            database.write(sql("prepared/findings"), folder / RESULTS_FOLDER / "findings.parquet")
            findings = database.rows(sql("prepared/findings"))
        return summary | {
            "outcome": outcome_in_words(self.study),
            "findings": findings,
            "_wider_digest": wider,
        }

    def _write_wider(self, database: Database, context: dict[str, object], folder: Path) -> str | None:
        """Tells their hash, if the study learns from any."""
        if not learns_from_wider(self.study):
            return None
        folder.mkdir()
        database.view("labelled", sql("prepared/labelled", is_wider=True))
        write_split(database, self.study, folder)
        database.write(sql("prepared/features", **context, is_wider=True), folder / FEATURES_FILE)
        return database.value(sql("prepared/wider_digest", features=parquet(folder / FEATURES_FILE)))

    def _read(self, database: Database) -> list[str]:
        table = self.table
        in_sql = [
            name
            for key in ("label", "where", "wider", "died")
            for name in columns_read_by(getattr(table, key) or "true", f"{self.where}.{key}")
        ]
        named = [
            table.id,
            table.patient or None,
            table.time,
            *table.categories,
            *table.features,
            *table.ignore,
        ]
        named += [*table.columns.values(), self.compared]
        reader = Reader(database, [*in_sql, *filter(None, named)], table.encoding)
        headers = reader.show("file", [self.path])
        with users_sql(self.path.name):
            database.table("cells", sql("prepared/cells", headers=headers, in_label=self._in_label(headers)))
        bad = database.row(f"SELECT count(*) AS count, min(line) AS first FROM ({reader.malformed_lines()})")
        if bad["count"]:
            raise ReadmitError(
                f"{self.path.name}: {bad['count']:,} lines have another number of columns than the header. "
                f"The first is line {bad['first']}."
            )
        # A separator at the end of each line leaves a last column with neither name nor values.
        is_unnamed = headers[-1] == f"column_{len(headers)}"
        if is_unnamed and not database.value(f"SELECT count({identifier(headers[-1])}) FROM cells"):
            return headers[:-1]
        return headers

    def _in_label(self, headers: list[str]) -> list[str]:
        names = columns_read_by(self.table.label, f"{self.where}.label")
        return [header for header in headers if header.lower() in names]

    def _without_column(self, where: str, headers: list[str], name: str) -> str:
        nearest = suggest(name, headers)
        advice = nearest if nearest.endswith("?") else "Add it, or correct the name."
        return f'{where}: {self.path.name} has no column "{name}". {advice}'

    def _respell(self, database: Database, headers: list[str], roles: dict[str, str | None]) -> None:
        for header in filter(None, (roles["id"], roles["patient"])):
            if count := database.value(f"SELECT count_if(is_rounded_id({identifier(header)})) FROM cells"):
                raise ReadmitError(rounded_ids(self.path.name, header, count))
        others = [header for header in headers if header not in roles.values()]
        has_odd_numbers = self.table.decimal == "," or database.value(
            sql("prepared/odd_numbers", names=others)
        )
        section = f"[table] in {self.study.name}.toml"
        respeller = Respeller(database, self.table, self.path.name, section, {name: name for name in headers})
        times = list(filter(None, [roles["time"]]))
        if respelled := respeller.query("cells", times, others if has_odd_numbers else []):
            database.table("cells", respelled)

    def _header(self, headers: list[str], key: str, name: str) -> str:
        found = [header for header in headers if header == name or squashed(header) == squashed(name)]
        if not found:
            raise ReadmitError(self._without_column(f"{self.where}.{key}", headers, name))
        return name if name in found else found[0]

    def _compared_header(self, headers: list[str]) -> str:
        found = [header for header in headers if squashed(header) == squashed(str(self.compared))]
        if not found:
            where = f"{self.study.name}.toml: compare.column"
            raise ReadmitError(self._without_column(where, headers, str(self.compared)))
        return found[0]

    def _roles(self, headers: list[str]) -> dict[str, str | None]:
        named = {"id": self.table.id, "patient": self.table.patient, "time": self.table.time}
        return {role: self._header(headers, role, name) if name else None for role, name in named.items()}

    def _features(self, headers: list[str], roles: dict[str, str | None]) -> dict[str, str]:
        """Each feature's header, with its name. Columns that the label reads are never among them."""
        in_label = columns_read_by(self.table.label, f"{self.where}.label")
        if self.table.died:
            in_label += columns_read_by(self.table.died, f"{self.where}.died")
        ignored = [self._header(headers, "ignore", name) for name in self.table.ignore]
        outside = set(map(squashed, self.project.outside_scores))
        ignored += [header for header in headers if squashed(header) in outside]
        # A first column without a name is the row index that pandas or R wrote, and may follow the label.
        named_columns = [header for header in headers if header not in ("column_1", "Unnamed: 0")]
        wanted = [self._header(headers, "features", name) for name in self.table.features] or named_columns
        left_out = {*ignored, *roles.values(), *(header for header in headers if header.lower() in in_label)}
        named = self._named(headers, left_out)
        taken = _RESERVED | set(named.values())
        chosen = {name: f"{name}_column" if name.lower() in taken else name for name in wanted} | named
        if chosen.keys() <= left_out:
            raise ReadmitError(f"{self.where}: no column of {self.path.name} is left to be a feature.")
        return {header: name for header, name in chosen.items() if header not in left_out}

    def _named(self, headers: list[str], left_out: set[str | None]) -> dict[str, str]:
        """The headers that `columns` gives another name."""
        named: dict[str, str] = {}
        for name, stated in self.table.columns.items():
            header = self._header(headers, f"columns.{name}", stated)
            if name in _RESERVED:
                raise ReadmitError(f"{self.where}.columns.{name}: that is not a feature's name. Remove it.")
            if header in named or header in left_out:
                raise ReadmitError(
                    f'{self.where}.columns.{name}: "{header}" has another use, or is ignored. Name it once.'
                )
            named[header] = name
        return named

    def _refuse_odd_rows(self, database: Database, headers: list[str]) -> None:
        advice = {
            "units": "the first row has words where the others have numbers, as a row of units does. "
            "Remove it, or list the words under missing.",
            "totals": "the last row is one of totals. Remove it.",
        }
        found = database.row(sql("prepared/odd_rows", headers=headers))
        if problems := [f"{self.path.name}: {advice[name]}" for name in advice if found[name]]:
            raise ReadmitError("\n".join(problems))

    def _ask_for_patients(
        self, database: Database, headers: list[str], roles: dict[str, str | None], features: dict[str, str]
    ) -> None:
        if self.table.patient is not None:
            return
        others = [header for header in headers if header not in roles.values()]
        if header := likely_patient_column(database, others, features, _group_columns(headers).get("sex")):
            raise ReadmitError(
                f'{self.where}.patient: "{header}" in {self.path.name} looks like the patients\' ids. '
                f'If it is, set patient = "{header}", so that no patient is both trained and judged on, '
                "and no model learns from an id. If each row is another patient's, set patient = false."
            )

    def _refuse_bad_rows(self, database: Database, in_label: list[str]) -> None:
        advice = {
            "without_id": "have no id. Fill them in, or leave out the id setting.",
            "repeated_id": "repeat an id. Remove the repeats, or leave out the id setting.",
            "without_patient": "have no patient. Fill them in, or exclude them with where.",
            "unreadable_time": "have a time that can't be read. Write it like 2024-03-31 14:00.",
            "other_label": "get a label that is not true, false, 1 or 0. List the values that mean "
            '"not known" under missing. Then say in label which of the others are yes and which no.',
        }
        counts = database.row(sql("prepared/problems"))
        problems = [
            f"{self.path.name}: {count:,} rows {advice[name]}" for name, count in counts.items() if count
        ]
        if in_label and not counts["other_label"]:
            problems += [f"{self.path.name}: {problem}" for problem in doubtful_labels(database, in_label)]
        if not database.value("SELECT count(*) FROM cells"):
            problems.append(f"{self.path.name} has no rows. Was it copied whole?")
        if problems:
            raise ReadmitError("\n".join(problems))
