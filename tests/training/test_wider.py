"""Learning from the wider population: which rows go in, and which never do."""

import json
from dataclasses import replace
from datetime import date, timedelta
from hashlib import md5
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from readmit_dag.registry.gate import _recent_unseen_rows
from readmit_dag.settings.effort import EFFORTS
from readmit_dag.settings.study_files import load_study
from readmit_dag.storage.releases import DESCRIPTION_FILE
from readmit_dag.training import over_time
from readmit_dag.training.folds import Fold
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import IN_COHORT, Rows
from readmit_dag.training.stability import with_half_of_wider
from tests.support import build, graph_of, write_files
from tests.training.tables import TABLE, predictions, trained, visits

pytestmark = pytest.mark.slow

STUDY = """
recipe = "yardsticks"
candidates.logistic = { model = "logistic", wider = true }
candidates.narrow = { model = "logistic", competes = false }
"""
NARROW = TABLE + "where = \"ward = 'east'\"\nwider = \"ward <> 'south'\"\n"
ROWS = visits(3000)


def is_held_out(patients):
    return pl.Series([int(md5(f"0:{each}".encode()).hexdigest()[:8], 16) % 5 == 0 for each in patients])


def with_other_values(rows, is_changed):
    others = visits(rows.height, seed=1, strength=-2)
    return rows.with_columns(
        pl.when(is_changed).then(others[name]).otherwise(name).alias(name)
        for name in ("pulse", "visits", "noise", "returned")
    )


def frozen(steps):
    return Rows.to_train_on(steps.training.output.folder)


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("wider"), ROWS, STUDY, NARROW)


def test_a_table_names_its_wider_rows_and_only_the_cohort_is_judged(steps):
    expected = ROWS.filter(~is_held_out(ROWS["patient"]), ward="north")["id"]
    assert sorted(frozen(steps).wider["encounter_id"]) == sorted(expected)
    assert set(predictions(steps)["encounter_id"]) == set(ROWS.filter(ward="east")["id"])


def test_a_fold_learns_from_the_wider_rows_of_all_but_its_validation_patients(steps):
    rows, candidates = steps.training.job(steps.model).rows_and_candidates()
    is_training = rows.folds(3, seed=0) != 0
    fold = Fold(rows, is_training, candidates.context)
    left_out = rows.frame.filter(~is_training)["patient_id"].implode()
    kept = rows.wider.filter(~pl.col("patient_id").is_in(left_out))
    assert kept.height < rows.wider.height
    expected = pl.concat([rows.frame.filter(is_training), kept])

    wider = fold.prepared(candidates.preparation("logistic")[:1])
    assert wider.training["noise"].to_list() == expected["noise"].cast(pl.Float32).to_list()
    assert wider.in_cohort.tolist() == wider.training[IN_COHORT].to_list() == list(expected["ward"] == "east")
    # A patient with rows on both sides is one patient to the rule of 11.
    assert len(set(wider.patients)) == expected["patient_id"].n_unique()
    assert set(wider.validation[IN_COHORT]) == {1}
    assert fold.prepared(candidates.preparation("narrow")[:1]).training.height == is_training.sum()


@pytest.mark.parametrize(("is_of_held_out", "changes"), [(True, False), (False, True)])
def test_a_held_out_patients_rows_outside_the_cohort_change_no_model(
    steps, tmp_path, is_of_held_out, changes
):
    is_changed = (is_held_out(ROWS["patient"]) == is_of_held_out) & (ROWS["ward"] != "east")
    again = trained(tmp_path, with_other_values(ROWS, is_changed), STUDY, NARROW)
    before, after = predictions(steps), predictions(again)
    assert before.equals(after) is not changes
    assert_frame_equal(before.filter(model="narrow"), after.filter(model="narrow"), check_exact=True)


def test_nor_do_they_change_the_stack(tmp_path):
    is_changed = is_held_out(ROWS["patient"]) & (ROWS["ward"] != "east")
    before, after = (
        predictions(trained(tmp_path / name, rows, 'recipe = "stack"', NARROW))
        for name, rows in {"before": ROWS, "after": with_other_values(ROWS, is_changed)}.items()
    )
    assert {"stack", "boosting", "spline_logistic"} <= set(before["model"])
    assert_frame_equal(before, after, check_exact=True)


def test_the_two_fits_that_judge_steadiness_share_no_patient(steps):
    rows = frozen(steps)
    halves, learned_from = rows.folds(2, seed=0), []
    for half in (0, 1):
        own = with_half_of_wider(rows, half)
        learned_from.append(
            set(own.with_wider.frame.filter(own.with_wider_training(halves == half))["patient_id"])
        )
    assert not learned_from[0] & learned_from[1]
    assert learned_from[0] | learned_from[1] == set(rows.with_wider.frame["patient_id"])


def test_a_rare_number_that_is_a_category_is_read_as_the_features_write_it(tmp_path):
    rows = visits().with_columns(clinic=15450 + pl.int_range(pl.len()) % 3)
    scorer = build(
        trained(tmp_path, rows, 'recipe = "yardsticks"', TABLE + 'categories = ["clinic"]').scorer
    ).load()
    assert scorer.predict({"clinic": "15459.0"}) == scorer.predict({"clinic": "15459"})


def test_the_saved_model_scores_a_row_as_one_of_the_cohort(steps):
    model, chosen = RiskModel.load(steps.model.output.folder), steps.model.summary["chosen"]
    assert steps.model.summary["wider_rows"] == frozen(steps).wider.height
    risks = model.risks(Rows.read(steps.training.output.folder, "test").frame)
    np.testing.assert_allclose(
        risks, predictions(steps).filter(split="test", model=chosen)["risk"], atol=1e-6
    )


def test_a_scorer_names_a_value_only_if_11_patients_of_the_cohort_or_beyond_had_it(tmp_path):
    people = ROWS.filter(~is_held_out(ROWS["patient"]), ward="north")["patient"].unique().sort()
    drugs = dict.fromkeys(people[:11], "known") | dict.fromkeys(people[11:21], "secret")
    rows = ROWS.with_columns(drug=pl.col("patient").replace_strict(drugs, default="usual"))
    scorer = build(trained(tmp_path, rows, STUDY, NARROW).scorer)
    factors = json.loads((scorer.folder / DESCRIPTION_FILE).read_text())["factors"]
    assert [list(each["levels"]) for each in factors if each["name"] == "drug"] == [["usual", "known"]]
    with ZipFile(scorer.folder / "model.skops") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    assert not any("secret".encode(encoding) in saved for encoding in ("utf-8", "utf-32-le"))
    assert any("known".encode(encoding) in saved for encoding in ("utf-8", "utf-32-le"))


def test_a_patient_with_a_wider_row_is_not_unseen_when_they_join_the_cohort(tmp_path):
    first = trained(tmp_path, ROWS, STUDY, NARROW)
    rows = frozen(first)
    newcomers = rows.wider.join(rows.frame, "patient_id", "anti")["encounter_id"].implode()
    returns = ROWS.filter(pl.col("id").is_in(newcomers)).with_columns(
        id="later " + pl.col("id"), ward=pl.lit("east")
    )
    pl.concat([ROWS, returns]).write_csv(tmp_path / "visits.csv")
    features = build(graph_of(tmp_path).studies["own"].features).output
    assert set(_recent_unseen_rows(features, [first.model.output])["split"]) == {"test"}


@pytest.mark.parametrize("room", [0, 300])
def test_wider_rows_take_only_what_the_cohort_leaves_under_the_cap(steps, tmp_path, monkeypatch, room):
    cohort = frozen(steps).frame
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], max_training_rows=cohort.height + room))
    files = {"readmit.toml": 'effort = "quick"', "studies/own.toml": STUDY + NARROW}
    capped = graph_of(write_files(tmp_path, files | {"visits.csv": ROWS.write_csv()})).studies["own"]
    build(capped.training)
    assert_frame_equal(frozen(capped).frame, cohort)
    assert room - 10 < frozen(capped).with_wider.frame.height - cohort.height <= room


def test_the_check_over_time_learns_from_no_later_wider_row(tmp_path, monkeypatch):
    seen, fit_all = [], over_time.fit_all
    monkeypatch.setattr(over_time, "fit_all", lambda *given: seen.append(given) or fit_all(*given))
    dated = ROWS.with_columns(day=date(2020, 1, 1) + timedelta(days=1) * (pl.int_range(pl.len()) // 3))
    all_wider = frozen(trained(tmp_path, dated, STUDY, NARROW + 'time = "day"')).wider
    ((_, earlier, latest, *_),) = seen
    cut = latest.frame["predicted_at"].min() - timedelta(days=1)
    assert_frame_equal(earlier.wider, all_wider.filter(pl.col("predicted_at") < cut))


def test_a_change_to_a_tables_wider_rows_alone_retrains(tmp_path):
    trained(tmp_path, ROWS, STUDY, NARROW)
    assert trained(tmp_path, ROWS.reverse(), STUDY, NARROW).training.plan.standing
    gone = ROWS.filter(~is_held_out(ROWS["patient"]), ward="north")["id"][0]
    again = trained(tmp_path, ROWS.filter(pl.col("id") != gone), STUDY, NARROW)
    assert again.model.summary["because"] == "the table's wider rows changed"
    assert gone not in frozen(again).wider["encounter_id"]


def test_a_study_that_picks_other_rows_inherits_no_wider_ones(tmp_path):
    child = 'extends = "parent"\ntable.where = "has_consented"'
    write_files(tmp_path, {"parent.toml": STUDY + NARROW, "child.toml": child})
    assert load_study("child", {path.stem: path for path in tmp_path.iterdir()}).table.wider is None


def test_a_study_can_keep_to_its_cohort(tmp_path):
    steps = trained(tmp_path, ROWS, "wider = false" + STUDY, NARROW)
    assert frozen(steps).wider is None
    scores = predictions(steps).pivot("model", index="encounter_id", values="risk")
    assert scores["logistic"].equals(scores["narrow"])


@pytest.mark.parametrize("days", ["30", "[30, 90]"])
def test_an_extracts_wider_rows_are_those_of_a_study_of_every_stay(project, days):
    common = f"{STUDY}outcome.days = {days}\nfeatures.checkpoints = [7]\ncohort.to_date = 2024-06-30\n"
    studies = {
        "studies/narrow.toml": f'extends = "heart_failure_30d"\n{common}',
        "studies/every.toml": 'extends = "narrow"\ncohort = { diagnoses = {}, min_age = 0 }',
    }
    settings = (project / "readmit.toml").read_text().replace('"stays", "rare"', '"narrow", "every"')
    graph = graph_of(write_files(project, studies | {"readmit.toml": settings}))
    narrow, every = (graph.studies[name] for name in ("narrow", "every"))
    for step in (narrow.training, every.training):
        build(step)
    cohort = pl.read_parquet(narrow.cohort.output.file, glob=False, hive_partitioning=False)
    assert_frame_equal(
        frozen(narrow).wider, frozen(every).frame.join(cohort, "encounter_id", "anti", maintain_order="left")
    )


@pytest.mark.scenario
def test_a_deleted_patient_is_in_no_later_wider_rows(tiny):
    def wider_patients():
        steps = graph_of(tiny).studies["windows"]
        build(steps.training)
        return set(frozen(steps).wider["patient_id"])

    write_files(tiny, {"studies/windows.toml": f'extends = "stays"\n{STUDY}'})
    deleted, *others = sorted(wider_patients())
    write_files(tiny, {"extract/patients_2.csv": f"patient_id,birth_date,deleted\n{deleted},,true\n"})
    assert wider_patients() == set(others)
