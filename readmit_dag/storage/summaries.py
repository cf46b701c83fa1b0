"""Each folder of output has a summary: counts and other aggregates, and never a patient's values."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SUMMARY_FILE = "summary.json"
# Each Parquet file in a subfolder of this name adds to the warehouse's `results` table of its name.
RESULTS_FOLDER = "results"

# Dagster shows the keys that don't start with "_".
Summary = dict[str, Any]


def read_summary(folder: Path) -> Any:
    return json.loads((folder / SUMMARY_FILE).read_text(encoding="utf-8"))


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    (folder / SUMMARY_FILE).write_text(json.dumps(summary, indent=1), encoding="utf-8")
