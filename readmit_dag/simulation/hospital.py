"""Writes the simulated hospital, a block of patients at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from readmit_dag.simulation.aftercare import aftercare_records
from readmit_dag.simulation.clock import TIME_FORMAT
from readmit_dag.simulation.course import draw_arrivals
from readmit_dag.simulation.department import draw_census
from readmit_dag.simulation.dirt import soil
from readmit_dag.simulation.population import draw_patients
from readmit_dag.simulation.records import patient_records, visit_records
from readmit_dag.simulation.stay_records import stay_records
from readmit_dag.simulation.tables import COLUMNS, assemble, with_local_times
from readmit_dag.simulation.truth import true_risks

DEMO_PATIENTS = 20_000
BLOCK_PATIENTS = 20_000


def simulate(
    folder: Path,
    *,
    patients: int,
    seed: int = 0,
    signal: bool = True,
    post_discharge_signal: bool = True,
    equal_care: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> dict[str, int]:
    """Write `extract/` and `truth/` in `folder`, and return the number of rows in each table.

    Without `signal`, every label is noise. Without `post_discharge_signal`, only the days after a stay are.
    With `equal_care`, no unit is worse than another. `on_progress` gets the number of patients done so far.
    """
    if patients < 1:
        raise ValueError(f"The simulated hospital needs at least 1 patient, not {patients}.")
    extract, truth = folder / "extract", folder / "truth"
    marker = extract / "SIMULATED.txt"
    if not marker.exists() and any(extract.glob("*")):
        raise FileExistsError(f"{extract} holds files that are not simulated. Choose another folder.")
    census = draw_census(np.random.default_rng([seed, 0]))
    extract.mkdir(parents=True, exist_ok=True)
    truth.mkdir(exist_ok=True)
    settings = f"{patients=}, {seed=}, {signal=}, {post_discharge_signal=}, {equal_care=}"
    marker.write_text(f"Simulated data: no real patient is in it.\n{settings}\n")
    with_local_times(census).write_csv(extract / "census.csv", datetime_format=TIME_FORMAT)

    written = dict.fromkeys(COLUMNS, 0)
    with ExitStack() as stack:
        files = {name: stack.enter_context((extract / f"{name}.csv").open("wb")) for name in COLUMNS}
        for first in range(1, patients + 1, BLOCK_PATIENTS):
            numbers = range(first, min(first + BLOCK_PATIENTS, patients + 1))
            rng = np.random.default_rng([seed, first])
            people = draw_patients(numbers, rng)
            arrivals = draw_arrivals(people, census, rng, signal=signal, equal_care=equal_care)
            for name, table in _tables(arrivals, rng, warning_signs=signal and post_discharge_signal):
                table.write_csv(files[name], include_header=first == 1, datetime_format=TIME_FORMAT)
                written[name] += table.height
            risks = true_risks(arrivals, signal=signal).rechunk().to_arrow()
            if first == 1:
                risk_file = stack.enter_context(pq.ParquetWriter(truth / "true_risk.parquet", risks.schema))
            risk_file.write_table(risks)
            if on_progress:
                on_progress(numbers[-1])
    return written | {"census": census.height}


def _tables(
    arrivals: pl.DataFrame, rng: np.random.Generator, *, warning_signs: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    parts = [
        patient_records(arrivals),
        visit_records(arrivals, rng),
        stay_records(arrivals, rng),
        aftercare_records(arrivals, rng, warning_signs=warning_signs),
    ]
    for name in COLUMNS:
        yield name, soil(name, with_local_times(assemble(name, parts)), rng)
