"""The MIMIC-IV demo many times over. Its patients repeat, so it is good for timing only."""

from functools import partial
from pathlib import Path

import duckdb

from benchmarks.bench import Bench

DEMO_PATIENTS = 100
_IDS = ("subject_id", "hadm_id", "labevent_id", "specimen_id", "pharmacy_id")
# Above every id in the demo.
_ID_SHIFT = 100_000_000


def _write_copies(source: Path, copies: int, target: Path) -> None:
    """Copy after copy, which keeps a patient's rows together as they are in MIMIC."""
    with duckdb.connect() as database, target.open("wb") as file:
        database.read_csv(source, header=True, all_varchar=True).create("demo")
        demo, part = database.table("demo"), target.with_name("part.csv.gz")
        ids = [name for name in _IDS if name in demo.columns]
        for copy in range(copies):
            shifted = ", ".join(f"{name}::BIGINT + {copy * _ID_SHIFT} AS {name}" for name in ids)
            demo.select(f"* REPLACE ({shifted})").write_csv(str(part), header=copy == 0)
            # Gzip files joined end to end are one gzip file.
            file.write(part.read_bytes())


def copied_demo(bench: Bench, demo: Path, copies: int, tables: list[str]) -> Path:
    """A folder with those tables of hosp/ and no others."""
    hosp = bench.new_folder() / "hosp"
    hosp.mkdir()
    for name in (f"{table}.csv.gz" for table in tables):
        write = partial(_write_copies, demo / "hosp" / name, copies)
        (hosp / name).symlink_to(bench.kept(f"mimic-{copies * DEMO_PATIENTS}/hosp/{name}", write))
    return hosp.parent
