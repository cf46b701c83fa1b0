from datetime import timedelta

import polars as pl
import pytest
from polars import col

from readmit_dag.simulation import AS_OF, TIMEZONE, hospital, simulate

pytestmark = pytest.mark.slow


def read(folder, table):
    return pl.read_csv(folder / "extract" / f"{table}.csv", infer_schema=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_seed_fixes_every_byte(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        simulate(tmp_path / name, patients=50, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not read(tmp_path / "a", "encounters").equals(read(tmp_path / "c", "encounters"))


def test_blocks_add_up_to_one_extract(tmp_path, monkeypatch):
    monkeypatch.setattr(hospital, "BLOCK_PATIENTS", 20)
    progress = []
    written = simulate(tmp_path, patients=41, on_progress=progress.append)
    assert progress == [20, 40, 41]
    assert len(written) == 9
    assert written == {table: read(tmp_path, table).height for table in written}
    assert read(tmp_path, "patients")["patient_id"].n_unique() == 41
    truth = pl.read_parquet(tmp_path / "truth" / "true_risk.parquet")
    assert truth.join(read(tmp_path, "encounters"), on="encounter_id", how="anti").is_empty()
    assert truth["encounter_id"].str.slice(1, 7).cast(int).max() > 20


def test_one_patient_is_enough_and_none_is_not(tmp_path):
    assert simulate(tmp_path, patients=1)["encounters"] >= 1
    assert "Simulated" in (tmp_path / "extract" / "SIMULATED.txt").read_text()
    with pytest.raises(ValueError, match="at least 1 patient"):
        simulate(tmp_path, patients=0)


def test_a_real_extract_is_never_overwritten(tmp_path):
    (tmp_path / "extract").mkdir()
    (tmp_path / "extract" / "patients.csv").write_text("real")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="not simulated"):
        simulate(tmp_path, patients=1)
    assert contents(tmp_path) == before


def test_every_time_exists_on_the_local_clock_and_is_before_the_end(demo_hospital):
    for path in (demo_hospital / "extract").glob("*.csv"):
        times = read(demo_hospital, path.stem).select("^.*_at$").unpivot()["value"].unique()
        local = times.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False).drop_nulls()
        assert local.dt.replace_time_zone(TIMEZONE, ambiguous="latest", non_existent="null").null_count() == 0
        assert (local.dt.date() <= AS_OF).all()


def test_open_encounters_are_recent_and_show_nothing_of_their_end(demo_hospital):
    still_open = read(demo_hospital, "encounters").filter(col("ended_at").is_null())
    assert {"inpatient", "post_acute"} <= set(still_open["kind"])
    assert still_open["started_at"].min() > str(AS_OF - timedelta(days=60))
    assert still_open["disposition"].is_null().all()
    known = read(demo_hospital, "diagnoses").join(still_open, on="encounter_id")
    assert known.height > 0
    assert known["rank"].is_null().all()


def test_encounters_begin_within_the_patients_life(demo_hospital):
    encounters = read(demo_hospital, "encounters").filter(~col("started_at").str.contains("O"))
    lives = encounters.join(read(demo_hospital, "patients"), on="patient_id")
    assert lives["death_at"].is_not_null().any()
    assert lives.filter(
        (col("started_at") < col("birth_date")) | (col("started_at") > col("death_at"))
    ).is_empty()


def test_vitals_are_known_at_triage_and_labs_by_the_end(demo_hospital):
    encounters = read(demo_hospital, "encounters").filter(col("ended_at") > col("started_at"))
    measurements = read(demo_hospital, "measurements").join(encounters, on="encounter_id")
    triage = measurements.filter(kind="emergency", measure="spo2")
    labs = measurements.filter(col("kind") != "outpatient", measure="sodium")
    assert min(triage.height, labs.height) > 1000
    assert (triage["measured_at"] <= triage["triaged_at"]).all()
    assert (
        labs.select((col("measured_at") <= col("resulted_at")) & (col("resulted_at") <= col("ended_at")))
        .to_series()
        .all()
    )


@pytest.mark.parametrize(
    ("table", "flaw", "highest_share"),
    [
        ("encounters", col("started_at").str.contains("O"), 0.002),
        ("encounters", (col("ended_at") < col("started_at")) & ~col("started_at").str.contains("O"), 0.002),
        ("encounters", col("encounter_id").is_duplicated(), 0.01),
        ("encounters", col("encounter_id").str.ends_with("b"), 0.01),
        ("encounters", (col("kind") == "inpatient") & (col("disposition") == "transferred"), 0.01),
        ("encounters", col("disposition") == "01", 0.1),
        ("diagnoses", col("code").is_in(["I5022", "i50.22"]), 0.1),
        ("measurements", (col("measure") == "sbp") & (col("value").cast(float) > 375), 0.001),
        ("measurements", (col("unit") == "Cel") & (col("value").cast(float).is_between(90, 110)), 0.001),
        ("measurements", col("unit").is_in(["[degF]", "umol/L"]), 0.1),
    ],
)
def test_dirt_is_present_but_rare(demo_hospital, table, flaw, highest_share):
    assert 0 < read(demo_hospital, table).select(flaw.fill_null(False).mean()).item() < highest_share
