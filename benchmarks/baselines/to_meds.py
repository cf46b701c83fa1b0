"""Writes MIMIC-IV's hosp/ folder as the one MEDS file that ACES reads. It takes those two paths."""

import sys
from pathlib import Path

import duckdb

from benchmarks.baselines.bare_read import as_text

if __name__ == "__main__":
    hosp, target = Path(sys.argv[1]), sys.argv[2]
    # ACES sorts the events itself, so the conversion is spared that.
    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.execute("SET enable_progress_bar = false")
    for path in hosp.glob("*.csv.gz"):
        database.execute(f"CREATE VIEW {path.name.removesuffix('.csv.gz')} AS {as_text(path)}")
    database.execute(Path(__file__).with_suffix(".sql").read_text())
    (rows,) = database.execute("COPY (FROM events UNION ALL FROM lab_events) TO ?", [target]).fetchone()
    print(f"{rows:,} MEDS events")
