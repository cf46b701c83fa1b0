"""Finds study files and resolves what each takes from its parent and its recipe."""

import re
from pathlib import Path
from typing import Any

from readmit_dag.errors import SettingsError
from readmit_dag.resources import resource
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import read_toml, suggest, validate

Values = dict[str, Any]

# Keys that state one thing together: a study that sets one of them inherits none of the others.
_STATED_TOGETHER = {
    "cohort": [{"diagnoses", "complaints"}],
    "outcome": [{"hours", "days", "admitted"}],
    "table": [{"features", "ignore"}],
    "threshold": [{"sensitivity", "share"}],
}
_WORDING_OF = {"diagnoses": "condition", "complaints": "condition", "without_diagnoses": "without_condition"}


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.toml"))}


def built_in_studies() -> dict[str, Path]:
    return _files_in(resource("studies"))


def own_studies(project_folder: Path) -> dict[str, Path]:
    return _files_in(project_folder / "studies")


def load_study(name: str, own: dict[str, Path]) -> Study:
    path = own.get(name) or built_in_studies()[name]
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SettingsError(f"{path.name}: name a study with lower-case letters, digits and underscores.")
    values = _with_ancestors(path, own, seen=())
    if "table" in values:
        values = {key: value for key, value in values.items() if key not in ("cohort", "outcome")}
    recipe, recipes = str(values.pop("recipe", "general")), _files_in(resource("studies/recipes"))
    if recipe not in recipes:
        raise SettingsError(f'{path.name}: recipe: no recipe "{recipe}". {suggest(recipe, recipes)}')
    values = _inherit(_inherit(read_toml(recipes["yardsticks"]), read_toml(recipes[recipe])), values)
    return validate(Study, {"title": name.replace("_", " ").capitalize(), **values, "name": name}, path.name)


def _with_ancestors(path: Path, own: dict[str, Path], seen: tuple[Path, ...]) -> Values:
    if path in seen:
        raise SettingsError(f"{path.name}: extends: the studies extend each other in a circle.")
    values = read_toml(path)
    if "transfers" in values:
        values = _inherit(values, {"cohort": {"transfers": values.pop("transfers")}})
    if "extends" not in values:
        return values
    parent_name = str(values.pop("extends"))
    # A file named like a built-in study replaces it, and may extend it.
    parents = built_in_studies() | {name: other for name, other in own.items() if other != path}
    if parent_name not in parents:
        raise SettingsError(
            f'{path.name}: extends: no study "{parent_name}". {suggest(parent_name, parents)}'
        )
    parent = _with_ancestors(parents[parent_name], own, (*seen, path))
    if parent_name != path.stem:
        parent.pop("title", None)
    return _inherit(parent, values)


def _inherit(parent: Values, child: Values) -> Values:
    """Sections merge key by key. A key's value, list or not, replaces the parent's."""
    merged = parent | child
    for section, stated in child.items():
        if isinstance(stated, dict) and isinstance(parent.get(section), dict):
            replaced = {_WORDING_OF[key] for key in stated if key in _WORDING_OF}
            replaced.update(*(keys for keys in _STATED_TOGETHER.get(section, []) if keys & stated.keys()))
            merged[section] = {key: value for key, value in parent[section].items() if key not in replaced}
            merged[section] |= stated
    return merged
