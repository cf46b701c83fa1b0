"""Writes that a reader sees whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _temporary_name(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def folder_written_atomically(folder: Path, clears_abandoned: bool = True) -> Iterator[Path]:
    """Yield a scratch folder that takes the place of `folder` if the block finishes."""
    # Inside a project its lock is held, so any scratch folder here is from a run that was killed.
    for abandoned in folder.parent.glob(".*.tmp/") if clears_abandoned else ():
        shutil.rmtree(abandoned, ignore_errors=True)
    scratch = _temporary_name(folder)
    scratch.mkdir()
    try:
        yield scratch
        for written in scratch.rglob("*"):
            _flush(written)
        replaced = folder.rename(_temporary_name(folder)) if folder.is_dir() else None
        scratch.rename(folder)
        if replaced:
            shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def file_written_atomically(path: Path) -> Iterator[Path]:
    scratch = _temporary_name(path)
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text_atomically(path: Path, text: str) -> None:
    with file_written_atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def point_link(link: Path, target: Path) -> None:
    """Swap a symbolic link in one step. It is relative, so the project can move."""
    scratch = _temporary_name(link)
    if link.is_dir() and not link.is_symlink():
        # Copying a project with scp or zip turns the link into a folder, which becomes one more old release.
        link.rename(target.with_name(f"copied-{uuid.uuid4().hex[:8]}"))
    scratch.symlink_to(os.path.relpath(target, link.parent))
    scratch.replace(link)


def hard_link(source: Path, target: Path) -> None:
    """Give an immutable file a second name, which outlives the first and costs no space."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # another file system, or one without hard links
        shutil.copyfile(source, target)
