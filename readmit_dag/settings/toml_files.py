"""Reads a TOML file into a model, and words its mistakes."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from readmit_dag.errors import SettingsError


def suggest(name: str, known: Iterable[str]) -> str:
    """The nearest valid name, or else all of them."""
    known = list(known)
    nearest = difflib.get_close_matches(name, known, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Expected one of: {', '.join(known)}."


def one_of(what: str, known: Callable[[], Collection[str]]) -> AfterValidator:
    """For a name that a file declares, and so no `Literal` can list."""

    def checked(name: str) -> str:
        if name not in known():
            raise ValueError(f'no {what} "{name}". {suggest(name, known())}')
        return name

    return AfterValidator(checked)


class Settings(BaseModel):
    """Frozen settings that refuse a key they don't know."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            unknown = [f'unknown key "{key}". {suggest(key, known)}' for key in given if key not in known]
            if unknown:
                raise ValueError(" ".join(unknown))
        return given


Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path.name} is not valid TOML in UTF-8: {error}") from None
    except RecursionError:
        raise SettingsError(
            f"{path.name} nests lists or tables hundreds deep. No setting needs that."
        ) from None


def _worded(mistake: ErrorDetails) -> str:
    if mistake["type"] == "missing":
        return "this key is required."
    if mistake["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", mistake["ctx"]["expected"])
        if (nearest := suggest(str(mistake["input"]), choices)).endswith("?"):
            return f"{mistake['msg']}. {nearest}"
    return mistake["msg"].removeprefix("Value error, ")


def validate(model: type[Model], values: dict[str, Any], file_name: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        mistakes = ((file_name, ".".join(map(str, found["loc"])), _worded(found)) for found in error.errors())
        raise SettingsError("\n".join(": ".join(filter(None, parts)) for parts in mistakes)) from None
