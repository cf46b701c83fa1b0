"""Hashes of settings, source files, our own code and its libraries."""

import hashlib
import json
import time
from functools import cache
from importlib import metadata
from pathlib import Path

from pydantic_core import to_jsonable_python

from readmit_dag.resources import resource
from readmit_dag.store.files import write_text_atomically

# A file changed this recently could change again without its clock moving.
_SETTLED_NS = 2_000_000_000


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(parts)).encode()).hexdigest()[:20]


def _content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def resource_digest(name: str) -> str:
    """Hash a file or folder that ships with the package. Study files count as settings, not as code."""
    root = resource(name)
    skipped = {".pyc", ".toml"} if name == "studies" else {".pyc"}
    files = [root] if root.is_file() else sorted(path for path in root.rglob("*") if path.is_file())
    return digest(
        [
            (path.relative_to(root), _content_digest(path))
            for path in files
            if path.suffix not in skipped and path.parent.name != "__pycache__"
        ]
    )


@cache
def library_version(name: str) -> str:
    """Read without importing. XGBoost is installed under one of two names."""
    installed = [*metadata.distributions(name=name), *metadata.distributions(name=f"{name}-cpu")]
    return installed[0].version


def file_stamp(path: Path) -> list[int]:
    """Changes whenever the file does: unlike the modification time, ctime cannot be set back."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def file_digest(path: Path, memo_folder: Path) -> str:
    """Hash a file's content, which is read again only when its stamp has changed."""
    memo, stamp = memo_folder / digest(path), file_stamp(path)
    if memo.exists():
        remembered_stamp, remembered_digest = json.loads(memo.read_text())
        if remembered_stamp == stamp:
            return remembered_digest
    is_settled = time.time_ns() - stamp[-1] > _SETTLED_NS
    content = _content_digest(path)
    if is_settled:
        write_text_atomically(memo, json.dumps([stamp, content]))
    return content
