"""Releases are immutable folders. `current`, `preview` and `validation` are links to one each."""

from pathlib import Path

from readmit_dag.store.step import Summary, read_summary

WAREHOUSE_FILE = "warehouse.duckdb"
REPORT_INDEX = "reports/index.html"


def current_link(output: Path) -> Path:
    return output / "current"


def preview_link(output: Path) -> Path:
    return output / "preview"


def validation_link(output: Path) -> Path:
    return output / "validation"


def release_summary(link: Path) -> Summary:
    """What the release behind a link holds; empty when there is none."""
    return read_summary(link) if link.exists() else {}
