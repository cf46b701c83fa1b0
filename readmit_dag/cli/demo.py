"""Projects on the simulated hospital."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from readmit_dag.errors import SettingsError

if TYPE_CHECKING:
    from readmit_dag.settings.project import Project

DEMO_FOLDER = Path("readmit-demo")


def _write_settings(folder: Path, about: str) -> None:
    from readmit_dag.simulation import AS_OF, TIMEZONE

    (folder / "readmit.toml").write_text(
        f"# {about}\n"
        f'timezone = "{TIMEZONE}"\nas_of = {AS_OF}\neffort = "quick"\n\n'
        '[source]\nformat = "native"\npath = "extract"\n'
    )
    (folder / "studies").mkdir()
    (folder / "studies/readmission_30d.toml").write_text(
        'extends = "readmission_30d"\n\n'
        '[compare]\nfact = "vendor_score"\ntitle = "An invented vendor\'s score"\n'
    )


def simulate_project(
    folder: Path,
    patients: int | None = None,
    seed: int = 0,
    signal: bool = True,
    on_progress: Callable[[str], None] = lambda doing: None,
    post_discharge_signal: bool = True,
    equal_care: bool = False,
) -> dict[str, int]:
    """Write a simulated extract and its readmit.toml, and tell each table's rows."""
    from readmit_dag.simulation import DEMO_PATIENTS, simulate

    folder, count = folder.resolve(), patients or DEMO_PATIENTS
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingsError(f"{folder} is in use, and nothing is overwritten. Name a new or empty folder.")
    rows = simulate(
        folder,
        patients=count,
        seed=seed,
        signal=signal,
        post_discharge_signal=post_discharge_signal,
        equal_care=equal_care,
        on_progress=lambda done: on_progress(f"simulating: {done:,} of {count:,} patients"),
    )
    _write_settings(folder, f"A simulated hospital: {count} patients, seed {seed}.")
    return rows


def ensure_demo(folder: Path, on_progress: Callable[[str], None] = lambda doing: None) -> Path:
    """Simulate the demo hospital in a folder, unless it is there already."""
    from readmit_dag.sources.extract import SIMULATED_MARK

    if not ((folder / "readmit.toml").exists() and (folder / "extract" / SIMULATED_MARK).exists()):
        simulate_project(folder, on_progress=on_progress)
    return folder


def demo_project(folder: Path) -> "Project":
    """The demo in a folder or, until it has been simulated, as it will be. Nothing is written there."""
    from readmit_dag.settings.project import load_project

    if (folder / "readmit.toml").exists():
        return load_project(folder)
    with tempfile.TemporaryDirectory() as scratch:
        _write_settings(Path(scratch), "The demo.")
        return replace(load_project(Path(scratch)), folder=folder.resolve())
