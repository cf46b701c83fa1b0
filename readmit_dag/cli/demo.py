"""Projects on the simulated hospital."""

from collections.abc import Callable
from pathlib import Path

from readmit_dag.errors import SettingsError

DEMO_FOLDER = Path("readmit-demo")


def simulate_project(
    folder: Path,
    patients: int | None = None,
    seed: int = 0,
    signal: bool = True,
    on_progress: Callable[[str], None] = lambda doing: None,
    post_discharge_signal: bool = True,
) -> dict[str, int]:
    """Write a simulated extract and its readmit.toml, and tell each table's rows."""
    from readmit_dag.simulation import AS_OF, DEMO_PATIENTS, TIMEZONE, simulate

    folder, count = folder.resolve(), patients or DEMO_PATIENTS
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingsError(f"{folder} is in use, and nothing is overwritten. Name a new or empty folder.")
    rows = simulate(
        folder,
        patients=count,
        seed=seed,
        signal=signal,
        post_discharge_signal=post_discharge_signal,
        on_progress=lambda done: on_progress(f"simulating: {done:,} of {count:,} patients"),
    )
    (folder / "readmit.toml").write_text(
        f"# A simulated hospital: {count} patients, seed {seed}.\n"
        f'timezone = "{TIMEZONE}"\nas_of = {AS_OF}\neffort = "quick"\n\n'
        '[source]\nformat = "native"\npath = "extract"\n'
    )
    return rows


def ensure_demo(folder: Path, on_progress: Callable[[str], None] = lambda doing: None) -> Path:
    """Simulate the demo hospital in a folder, unless it is there already."""
    from readmit_dag.sources.extract import SIMULATED_MARK

    if not ((folder / "readmit.toml").exists() and (folder / "extract" / SIMULATED_MARK).exists()):
        simulate_project(folder, on_progress=on_progress)
    return folder
