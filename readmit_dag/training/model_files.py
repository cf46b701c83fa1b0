"""A model's file: skops's zip archive, in which our classes go by their public names."""

import io
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import skops.io

from readmit_dag import estimators
from readmit_dag.training.files import MODEL_FILE

# Loading runs no code but these classes'. Never extend the list from what a file asks for.
_TRUSTED = [
    "imblearn.pipeline.Pipeline",
    "numpy.dtype",
    *(f"readmit_dag.estimators.{name}" for name in estimators.__all__),
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
]

# The archive's JSON, which names each object's class. JSON escapes quotes, so no text of a user's can match.
_SCHEMA = "schema.json"
_PRIVATE_MODULE = re.compile(rb'("__module__":\s*"readmit_dag\.estimators)\._\w+"')


def save(content: dict[str, Any], folder: Path) -> None:
    (folder / MODEL_FILE).write_bytes(upgraded(skops.io.dumps(content)))


def load(folder: Path) -> dict[str, Any]:
    """A file of format 1 is upgraded in memory, and stays as it is on disk."""
    return skops.io.loads(upgraded((folder / MODEL_FILE).read_bytes()), trusted=_TRUSTED)


def upgraded(saved: bytes) -> bytes:
    """Today's form of a model's file. One that has it already is returned as it is. Nothing is loaded.

    skops names a class by the private module that defines it, and format 1 left it so. That module could
    then never move.
    """
    with ZipFile(io.BytesIO(saved)) as source:
        schema, renamed_count = _PRIVATE_MODULE.subn(rb'\1"', source.read(_SCHEMA))
        if not renamed_count:
            return saved
        current = io.BytesIO()
        with ZipFile(current, "w") as target:
            for member in source.infolist():
                target.writestr(member, schema if member.filename == _SCHEMA else source.read(member))
    return current.getvalue()
