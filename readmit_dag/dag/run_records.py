"""What the ops of one Dagster run tell each other. Under a host's executor each has its own process."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field

from readmit_dag.pipeline.night_plan import NightPlan
from readmit_dag.storage.files import write_text_atomically

# Long enough for someone to re-execute a failed run.
_KEPT = timedelta(days=7)


class RunRecord(BaseModel):
    now: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # These three are the graph's and its run's. Notices stay until they are sent.
    keys: dict[str, set[str]] = {}
    problems: dict[str, str] = {}
    notices: list[str] = []
    built_ahead: set[str] = set()
    # Of the studies that the run's config names under `retrain`, those that were built ahead.
    retrained: set[str] = set()
    night_plan: NightPlan | None = None
    has_failed: bool = False


def record_file(output: Path, run_id: str) -> Path:
    return output / "runs" / f"{run_id}.json"


def record_lock(output: Path, run_id: str) -> FileLock:
    return FileLock(record_file(output, run_id).with_suffix(".lock"))


def read_record(output: Path, run_id: str) -> RunRecord:
    file = record_file(output, run_id)
    return RunRecord.model_validate_json(file.read_bytes()) if file.exists() else RunRecord()


def write_record(output: Path, run_id: str, record: RunRecord) -> None:
    write_text_atomically(record_file(output, run_id), record.model_dump_json())


def remove_old_records(output: Path) -> None:
    for file in (output / "runs").glob("[!.]*"):
        if datetime.now(UTC) - datetime.fromtimestamp(file.stat().st_mtime, UTC) > _KEPT:
            file.unlink()
