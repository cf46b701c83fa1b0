"""Many nights in a row, and nights that go wrong."""

import random
import shutil
import subprocess
import sys
import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg
import duckdb
import polars as pl
import pytest

from benchmarks.inputs.nights import Nights
from tests.dag.host import small_project
from tests.nightly.twins import Twins, warnings_in
from tests.support import build, free_port, graph_of, readmit, running, warehouse, write_files

pytestmark = pytest.mark.acceptance
READMIT = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()"]
STUDIES = {
    "stays": 'extends = "heart_failure_30d"\nrecipe = "yardsticks"',
    "windows": 'extends = "heart_failure_windows"\nrecipe = "yardsticks"',
    "visits": 'extends = "abdominal_revisit_72h"\nrecipe = "yardsticks"',
}


def score_file(step):
    return step.registry.scores_folder(step.key) / "scores.parquet"


def test_45_nights_give_what_one_run_gives_and_no_score_saw_anything_early(tmp_path):
    nights = Nights(tmp_path, 8000, f"studies = {list(STUDIES)}", STUDIES)
    project, first, provisional = nights.folder, date(2024, 11, 15), 0
    for night in range(45):
        nights.deliver(first + timedelta(night))
        graph = graph_of(project)
        for steps in graph.studies.values():
            assert build(steps.monitoring).warnings()["drift"] == []
        provisional += len(
            pl.read_parquet(graph.studies["stays"].worklist.folder / "results/worklist.parquet").filter(
                "is_provisional"
            )
        )
        if night == 20:
            midway = {name: score_file(steps.scores) for name, steps in graph.studies.items()}
            models = shutil.copytree(
                project / "output/state", tmp_path / "state", ignore=shutil.ignore_patterns("scores")
            )
    readmit("run", project)
    assert provisional > 0

    scratch = shutil.copytree(project, tmp_path / "scratch", ignore=shutil.ignore_patterns("output"))
    readmit("run", scratch, "--until", "features")
    for table in (f"{schema}.{study}" for schema in ("cohorts", "features") for study in STUDIES):
        assert warehouse(project, f"FROM {table} ORDER BY ALL") == warehouse(
            scratch, f"FROM {table} ORDER BY ALL", "preview"
        )

    # A night's kept scores are those of a project that was never sent any later file.
    then = Nights(tmp_path / "then", 8000, f"studies = {list(STUDIES)}", STUDIES)
    then.deliver(first + timedelta(20))
    shutil.copytree(models, then.folder / "output/state")
    for name, steps in graph_of(then.folder).studies.items():
        kept, again = (
            pl.read_parquet(file).select("encounter_id", "risk", "model_id")
            for file in (midway[name], score_file(build(steps.scores)))
        )
        assert kept.height
        assert kept.equals(again)
    assert warehouse(
        project, "SELECT count(DISTINCT scored_at), bool_and(is_prospective) FROM results.scores"
    ) == [(45, True)]
    for study in STUDIES:
        early = f"""FROM results.scores JOIN cohorts.{study} USING (encounter_id)
                    WHERE study = '{study}' AND scored_at < predicted_at"""
        assert warehouse(project, early) == []
    print(
        warehouse(
            project,
            "SELECT study, events, auroc, observed_to_expected FROM results.performance WHERE is_latest",
        )
    )

    # From one day, sodium is reported in another range.
    for file in project.glob("extract/measurements_2024-12-*.csv"):
        is_shifted = pl.col("measure").is_in(["sodium", "2951-2"])
        rows = pl.read_csv(file, infer_schema=False)
        rows.with_columns(
            value=pl.when(is_shifted)
            .then(pl.col("value").cast(float) - 8)
            .otherwise(pl.col("value").cast(float))
        ).write_csv(file)
    assert "Warning from monitoring/stays: " in (printed := readmit("run", project))
    assert "Sodium" in printed


def test_45_nights_give_the_lists_scores_and_monitoring_of_45_runs(tmp_path):
    # The narrow cohorts have too few events in 45 nights for a row of performance.
    studies = STUDIES | {
        "stays": 'extends = "readmission_30d"\nrecipe = "yardsticks"',
        "visits": 'extends = "ed_revisit_72h"\nrecipe = "yardsticks"',
    }
    first = date(2024, 11, 15)
    nights = Nights(tmp_path, 12_000, f"studies = {list(studies)}", studies)
    nights.deliver(first)
    twins, extract = Twins(nights.folder), nights.folder / "extract"
    for night in range(1, 46):
        nights.deliver(day := first + timedelta(night))
        twins.merge_and_delete(day)
        if night % 15 == 0:  # a file is missing, and is then found
            missing = (extract / f"encounters_{first}.csv").rename(tmp_path / "aside")
            by_night, by_run = twins.run_both(status=1)
            assert by_night.splitlines()[-2:] == by_run.splitlines()[-2:]
            missing.rename(extract / f"encounters_{first}.csv")
        if night > 40:  # a feed falls quiet
            (extract / f"measurements_{day}.csv").unlink()
        by_night, by_run = twins.run_both()
        assert "Reports are as of the whole run" in by_night
        assert warnings_in(by_night) == warnings_in(by_run)
        twins.assert_same(studies)
    assert "Warning from feeds" in by_night
    judged = "SELECT study, events, auroc, observed_to_expected FROM results.performance WHERE is_latest"
    print(found := warehouse(twins.by_night, judged))
    assert {study for study, *_ in found} >= {"stays", "visits"}


def contents(project):
    release = (project / "output/current").resolve()
    assert warehouse(project, "SELECT count(*) > 0 FROM results.worklist") == [(True,)]
    return {path.relative_to(release): path.read_bytes() for path in release.rglob("*") if path.is_file()}


def change_extract(project, number):
    write_files(project, {"extract/patients_2.csv": f"patient_id,birth_date\nnew{number},1950-01-01\n"})


@pytest.mark.parametrize("words", [["run", "--retrain"], ["night"]])
def test_a_run_killed_at_any_moment_leaves_a_whole_release_and_the_next_one_finishes(project, words):
    command, moments = [*READMIT, *words, project], random.Random(0)
    change_extract(project, "first")
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    length, killed = time.monotonic() - started, 0
    for number in range(100):
        before = contents(project)
        change_extract(project, number)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            try:
                run.wait(moments.uniform(0.1, 1) * length)
            except subprocess.TimeoutExpired:
                run.kill()
                killed += 1
        is_new = warehouse(project, f"FROM staged.patients WHERE patient_id = 'new{number}'")
        assert contents(project).keys() == before.keys() if is_new else contents(project) == before
        readmit(words[0], project)
        assert warehouse(project, f"FROM staged.patients WHERE patient_id = 'new{number}'")
        if killed == 20:
            break
    assert killed == 20


def test_a_full_disk_leaves_the_release_whole_and_the_next_run_finishes(project, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        project = shutil.copytree(project, disk / "project", symlinks=True)
        readmit("run", project)
        for number, free in enumerate((0, 6_000_000, 9_000_000, 14_000_000)):
            before = contents(project)
            change_extract(project, number)
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free))
            failed = subprocess.run([*READMIT, "run", project, "--retrain"], capture_output=True, text=True)
            print(free, failed.stderr[-400:])
            assert failed.returncode == 1
            assert "disk is full" in failed.stderr
            assert contents(project) == before
            (disk / "filler").unlink()
            readmit("run", project)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_two_runs_at_once_disturb_neither_each_other_nor_a_reader(project):
    change_extract(project, 1)
    with duckdb.connect(project / "output/current/warehouse.duckdb", read_only=True) as reader:
        runs = [
            subprocess.Popen([*READMIT, "run", project], stderr=subprocess.PIPE, text=True) for _ in range(2)
        ]
        messages = [run.communicate()[1] for run in runs]
        assert sorted(run.returncode for run in runs) == [0, 1]
        assert "Another run is using this project" in "".join(messages)
        assert reader.sql("SELECT count(*) FROM staged.patients").fetchall() == [(2500,)]
    assert warehouse(project, "SELECT count(*) FROM staged.patients") == [(2501,)]


def test_the_real_daemon_fires_the_schedule_and_the_run_publishes(project):
    due = (datetime.now(UTC) + timedelta(seconds=100)).astimezone(ZoneInfo("America/New_York"))
    write_files(
        project, {"readmit.toml": f"nightly_at = {due:%H:%M}:00\n" + (project / "readmit.toml").read_text()}
    )
    change_extract(project, 1)
    with (
        running(
            [*READMIT, "ui", project, "--port", str(free_port())],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ),
        dg.DagsterInstance.from_config(str(project / "output/dagster")) as instance,
    ):
        for _ in range(400):
            runs = instance.get_runs(dg.RunsFilter(tags={"dagster/schedule_name": "nightly"}))
            if runs and runs[0].is_finished:
                break
            time.sleep(1)
    assert [run.is_success for run in runs] == [True]
    assert warehouse(project, "SELECT count(*) FROM staged.patients") == [(2501,)]


def test_a_run_killed_beside_the_daemon_does_not_keep_the_next_night_queued(tmp_path):
    """It takes six minutes, since the sensor waits to be sure that the run is dead."""
    due = datetime.now(UTC) + timedelta(seconds=150)
    small_project(tmp_path, "visits")
    write_files(tmp_path, {"readmit.toml": f"nightly_at = {due:%H:%M}:00\n"})
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running([*READMIT, "ui", tmp_path, "--port", str(free_port())], **quiet):
        while not list(tmp_path.glob("output/dagster/schedules/*.db")):
            time.sleep(1)
        with subprocess.Popen([*READMIT, "run", tmp_path], **quiet) as run:
            while run.poll() is None and not (tmp_path / "output/store/cohort").exists():
                time.sleep(0.02)
            run.kill()
        seen = []
        with dg.DagsterInstance.from_config(str(tmp_path / "output/dagster")) as instance:
            for _ in range(600):
                seen.append([each.status.value for each in reversed(instance.get_runs())])
                if "SUCCESS" in seen[-1]:
                    break
                time.sleep(1)
    assert ["STARTED", "QUEUED"] in seen
    assert seen[-1] == ["FAILURE", "SUCCESS"]
    assert (tmp_path / "output/current/reports/visits.html").exists()


def test_with_the_network_cut_off_all_works_and_nothing_tries_to_leave(project, tmp_path):
    if (
        not shutil.which("strace")
        or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode
    ):
        pytest.skip("needs strace, and the right to make a network namespace")
    change_extract(project, 1)
    features = project / "output/current/studies/stays/features.parquet"
    for command in (
        ["run", project, "--retrain"],
        ["score", features, project, "--study", "stays"],
        ["models", project],
    ):
        trace = [
            "strace",
            "--follow-forks",
            "--seccomp-bpf",
            "--trace=connect,sendto,sendmsg",
            f"--output={tmp_path}/calls",
        ]
        subprocess.run(["unshare", "--net", *trace, *READMIT, *command], check=True, capture_output=True)
        calls = (tmp_path / "calls").read_text()
        assert "exited with 0" in calls
        assert "AF_INET" not in calls
