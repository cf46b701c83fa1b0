"""Counts what PyHealth left in its cache: pyhealth_counts.py CACHE."""

import sys
from pathlib import Path

import polars as pl
from litdata import StreamingDataset

if __name__ == "__main__":
    cache = Path(sys.argv[1])
    (samples,) = cache.rglob("samples_*.ld")
    labels = [int(sample["readmission"]) for sample in StreamingDataset(str(samples))]
    (store,) = cache.rglob("global_event_df.parquet")
    stored = pl.scan_parquet(store).group_by("event_type").len().sort("event_type").collect()
    print(f"{len(labels):,} stays, {sum(labels):,} events")
    print("stored", ", ".join(f"{rows:,} {table}" for table, rows in stored.rows()))
