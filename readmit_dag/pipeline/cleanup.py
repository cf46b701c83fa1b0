"""Bounds the disk that old releases and outdated outputs take. It never looks into the state folder."""

import shutil
from datetime import timedelta
from pathlib import Path

from readmit_dag.pipeline.step import Run
from readmit_dag.storage.releases import release_summary

# Someone may still be reading a release, or about to undo a change of settings.
_RECENT = timedelta(days=1)
# No whole run has these steps, so their outputs would stay for good if the nights stopped.
_OF_NIGHTS = ("kept_tables/[!.]*/", "recent_features/*/[!.]*/")


def _is_old(run: Run, folder: Path) -> bool:
    return run.now.timestamp() - folder.stat().st_mtime > _RECENT.total_seconds()


def _remove(folder: Path) -> None:
    # Renamed first, so that a run killed here leaves no half of it under a name that would be reused.
    shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.removed.tmp")))


def _clean_releases(run: Run) -> None:
    output = run.project.output
    folders = (folder for folder in output.glob("releases/[!.]*/") if folder.name != "staged")
    linked = {link.resolve() for link in output.iterdir() if link.is_symlink()}
    releases = sorted(folders, key=lambda folder: (-folder.stat().st_mtime, folder.resolve() not in linked))
    needed: set[str] = set()
    for position, folder in enumerate(releases):
        if (
            position >= run.project.settings.keep_releases
            and folder.resolve() not in linked
            and _is_old(run, folder)
        ):
            _remove(folder)
        else:
            needed.update(release_summary(folder).get("_staged_keys", []))
    for staged in output.glob("releases/staged/*/[!.]*"):
        if staged.name not in needed:
            _remove(staged)


def clean_up(run: Run) -> None:
    """Of the steps whose keys this run worked out, only outputs under other keys go."""
    _clean_releases(run)
    outdated = [
        folder
        for name, keys in run.keys.items()
        for folder in (run.store / name).glob("[!.]*/")
        if folder.name not in keys
    ]
    if not run.is_night:
        outdated += [folder for pattern in _OF_NIGHTS for folder in run.store.glob(pattern)]
    for folder in dict.fromkeys(outdated):
        if _is_old(run, folder):
            _remove(folder)
