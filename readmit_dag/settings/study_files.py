"""Finds study files and resolves what each takes from its parent and its recipe."""

import re
from functools import reduce
from pathlib import Path
from typing import Any

from readmit_dag.errors import SettingsError
from readmit_dag.resources import resource
from readmit_dag.settings.cohort import OUTCOME_RULES
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import read_toml, suggest, validate

Values = dict[str, Any]

# Keys that state one thing together: a study that sets one of them inherits none of the others.
_STATED_TOGETHER = {
    "cohort": [{"diagnoses", "complaints"}],
    "outcome": [set(OUTCOME_RULES)],
    "table": [{"features", "ignore"}],
    "threshold": [{"sensitivity", "share", "youden"}],
}
# Keys that describe or qualify another: a study that sets the other inherits none of them.
_PARTS_OF = {
    "diagnoses": {"condition", "also"},
    "complaints": {"condition", "also"},
    "procedures": {"treatment"},
    "without_diagnoses": {"without_condition", "without_principal_only"},
    "without_procedures": {"without_treatment", "without_procedures_days"},
    "where": {"wider"},
}
# A morning can't be judged by these criteria, so a study that sets one has mornings only if it asks for them.
_UNKNOWN_IN_A_STAY = {"procedures", "payers", "where"}
# What a prepared table does not take from a study of an extract.
_OF_AN_EXTRACT = ("cohort", "outcome", "features", "feature_sets", "mornings", "compare")


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.toml"))}


def packaged_studies() -> dict[str, Path]:
    return _files_in(resource("studies"))


def is_optional(name: str) -> bool:
    """Whether it is a packaged study that runs only when it is named."""
    return name.startswith("cms_") and name in packaged_studies()


def built_in_studies() -> dict[str, Path]:
    """Those that a project runs unless it names its studies."""
    return {name: path for name, path in packaged_studies().items() if not is_optional(name)}


def own_studies(project_folder: Path) -> dict[str, Path]:
    return _files_in(project_folder / "studies")


def load_study(name: str, own: dict[str, Path]) -> Study:
    path = own.get(name) or packaged_studies()[name]
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SettingsError(f"{path.name}: name a study with lower-case letters, digits and underscores.")
    values = _with_ancestors(path, own, seen=())
    recipe, recipes = str(values.pop("recipe", "general")), _files_in(resource("studies/recipes"))
    if recipe not in recipes:
        raise SettingsError(f'{path.name}: recipe: no recipe "{recipe}". {suggest(recipe, recipes)}')
    layers = ["yardsticks"] if recipe == "yardsticks" else ["yardsticks", "stack", recipe]
    values = reduce(_inherit, [*(read_toml(recipes[layer]) for layer in layers), values])
    values = {"title": name.replace("_", " ").capitalize(), **values, "name": name}
    return validate(Study, values, path.name).with_lace()


def _with_ancestors(path: Path, own: dict[str, Path], seen: tuple[Path, ...]) -> Values:
    if path in seen:
        raise SettingsError(f"{path.name}: extends: the studies extend each other in a circle.")
    values = read_toml(path)
    if "transfers" in values:
        values = _inherit(values, {"cohort": {"transfers": values.pop("transfers")}})
    parent = _parent(path, str(values.pop("extends")), own, seen) if "extends" in values else {}
    if "table" in values and "cohort" in values:
        raise SettingsError(f"{path.name}: a study has a [table] or a [cohort], not both.")
    if "table" in values and "table" not in parent:
        parent = {key: value for key, value in parent.items() if key not in _OF_AN_EXTRACT}
    if isinstance(values.get("compare"), dict) and values["compare"].keys() & {"fact", "column"}:
        parent.pop("compare", None)
    if isinstance(values.get("cohort"), dict) and _UNKNOWN_IN_A_STAY & values["cohort"].keys():
        parent.pop("mornings", None)
    if path in own.values() and isinstance(values.get("feature_sets"), dict):
        values["own_sets"] = [*parent.get("own_sets", []), *values["feature_sets"]]
    return _inherit(parent, values)


def _parent(path: Path, name: str, own: dict[str, Path], seen: tuple[Path, ...]) -> Values:
    # A file named like a built-in study replaces it, and may extend it.
    parents = packaged_studies() | {other: file for other, file in own.items() if file != path}
    if name not in parents:
        raise SettingsError(f'{path.name}: extends: no study "{name}". {suggest(name, parents)}')
    parent = _with_ancestors(parents[name], own, (*seen, path))
    return {key: value for key, value in parent.items() if key != "title" or name == path.stem}


def _inherit(parent: Values, child: Values) -> Values:
    """Sections merge key by key. A key's value, list or not, replaces the parent's."""
    merged = parent | child
    for section, stated in child.items():
        if isinstance(stated, dict) and isinstance(parent.get(section), dict):
            replaced = {part for key in stated for part in _PARTS_OF.get(key, ())}
            replaced.update(*(keys for keys in _STATED_TOGETHER.get(section, []) if keys & stated.keys()))
            merged[section] = {key: value for key, value in parent[section].items() if key not in replaced}
            merged[section] |= stated
    return merged
