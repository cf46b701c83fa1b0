"""Hashes of settings and of files."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from pydantic_core import to_jsonable_python

from readmit_dag.storage.files import write_text_atomically

# A file changed this recently could change again without its clock moving.
_SETTLED_NS = 2_000_000_000


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(parts)).encode()).hexdigest()[:20]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> list[int]:
    """Changes whenever the file does: unlike the modification time, ctime cannot be set back."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def file_digest(path: Path, memo_folder: Path) -> str:
    """Hash a file's content, which is read again only when its stamp has changed."""
    memo, stamp = memo_folder / digest(path), file_stamp(path)
    with suppress(FileNotFoundError, ValueError, TypeError):  # a damaged memo is written again
        remembered_stamp, remembered_digest = json.loads(memo.read_text())
        if remembered_stamp == stamp:
            return remembered_digest
    is_settled = time.time_ns() - stamp[-1] > _SETTLED_NS
    content = content_digest(path)
    if is_settled:
        write_text_atomically(memo, json.dumps([stamp, content]))
    return content
