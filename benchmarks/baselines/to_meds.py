"""Writes MIMIC-IV's hosp/ folder as the one MEDS file that ACES reads: to_meds.py HOSP FILE."""

import sys
from pathlib import Path

import duckdb

if __name__ == "__main__":
    hosp, target = Path(sys.argv[1]), sys.argv[2]
    # ACES sorts the events itself, so the conversion is spared that.
    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.execute("SET enable_progress_bar = false")
    for path in hosp.glob("*.csv.gz"):
        database.read_csv(path, header=True, all_varchar=True).create_view(path.name.removesuffix(".csv.gz"))
    database.execute(Path(__file__).with_suffix(".sql").read_text())
    (rows,) = database.execute("COPY (FROM events UNION ALL FROM lab_events) TO ?", [target]).fetchone()
    print(f"{rows:,} MEDS events")
