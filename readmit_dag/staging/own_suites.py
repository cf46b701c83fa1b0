"""The suites in a project's own `expectations/`, made ready to run like the built-in ones."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from readmit_dag.errors import SettingsError
from readmit_dag.settings.project import Project
from readmit_dag.settings.study_files import own_studies, packaged_studies
from readmit_dag.settings.toml_files import suggest, validate
from readmit_dag.tables import TABLES

_OF_STUDIES = ("cohort", "features")


class _Expectation(BaseModel):
    type: str
    kwargs: dict[str, Any] = {}
    severity: str | None = None
    description: str | None = None

    @property
    def columns(self) -> list[str]:
        named = [self.kwargs.get(key) for key in ("column", "column_A", "column_B")]
        return [str(name) for name in (*named, *(self.kwargs.get("column_list") or ())) if name]


class _Suite(BaseModel):
    """As Great Expectations saves one. What else it holds, such as ids, is passed over."""

    expectations: list[_Expectation]


def own_suites(project: Project, step_name: str) -> list[dict[str, Any]]:
    """Those for a step such as `staged/encounters` or `cohort/heart_failure_30d`."""
    paths = sorted((project.folder / "expectations").rglob("[!.]*.json"))
    return [_suite(project, path) for path in paths if f"{step_name}/".startswith(_subject(project, path))]


def _subject(project: Project, path: Path) -> str:
    """How the names of its steps begin. A file that is named after nothing would check nothing, unnoticed."""
    name, _, rest = path.stem.partition(".")
    where = path.relative_to(project.folder)
    if name in TABLES:
        return f"staged/{name}/"
    if name not in _OF_STUDIES:
        advice = suggest(name, [*TABLES, *_OF_STUDIES])
        raise SettingsError(f"{where} is named after no staged table, nor cohort or features. {advice}")
    if rest and rest not in (studies := packaged_studies() | own_studies(project.folder)):
        raise SettingsError(f'{where}: no study "{rest}". {suggest(rest, studies)}')
    return f"{name}/{rest}/" if rest else f"{name}/"


def _suite(project: Project, path: Path) -> dict[str, Any]:
    where = str(path.relative_to(project.folder))
    try:
        expectations = validate(_Suite, json.loads(path.read_bytes()), where).expectations
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{where} is not JSON: {error}.") from None
    reads_all = any(not each.columns or each.kwargs.get("row_condition") for each in expectations)
    columns = list(dict.fromkeys(column for each in expectations for column in each.columns))
    return {
        "name": where,
        "notes": f"It meets {where}.",
        "meta": {"reads": "rows", "columns": columns, "reads_all_columns": reads_all},
        "expectations": [_worded(each, where) for each in expectations],
    }


def _worded(expectation: _Expectation, where: str) -> dict[str, Any]:
    """A description is a template, in which the user's own braces must stay as they are."""
    advice = f"{expectation.description or ''} This is expected in {where}.".strip()
    return {
        "type": expectation.type,
        "kwargs": expectation.kwargs,
        "severity": expectation.severity or "critical",
        "description": "{failing}" + advice.replace("{", "{{").replace("}", "}}"),
        "meta": {"name": expectation.type, "column": ", ".join(expectation.columns) or None, "is_own": True},
    }
