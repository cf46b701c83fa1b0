"""Delete all that became known after a row's prediction, rebuild, and its features are the same."""

import random
from dataclasses import dataclass

import polars as pl
import pytest

from readmit_dag.features.families import KEY_COLUMNS
from readmit_dag.pipeline.graph import Graph
from readmit_dag.simulation import AS_OF, TIMEZONE, simulate
from tests.cohorts import histories
from tests.cohorts.histories import DAY, HOUR, MINUTE, ZONE, as_text, midnight
from tests.cohorts.reading import BUILT_IN
from tests.features import time_travel
from tests.features.time_travel import (
    Cut,
    as_then_known,
    changed_features,
    features_for,
    index_rows,
    is_triage,
)
from tests.support import build, graph_of, write_project

pytestmark = pytest.mark.slow
# Cutting other patients at their own moments changes these. test_department.py cuts whole sites instead.
OF_OTHER_PATIENTS = ("patients_", "arrivals_last_", "recent_door_", "recent_bed_")
MEASURES = {"heart_rate": "/min", "sbp": "mm[Hg]", "dbp": "mm[Hg]", "glucose": "mg/dL", "weight": "kg"}
MEASURES |= {"sodium": "mmol/L", "hemoglobin": "g/L"}


def with_events(patients, rng):
    """Every event table, timed around the moments at which predictions are made."""
    tables = histories.as_tables(patients) | {
        name: [] for name in time_travel.EVENT_TIMES if name != "diagnoses"
    }
    encounters = {each.id: each for patient in patients for each in patient.encounters}

    def near(encounter):
        triage = encounter.triaged_at or encounter.start + 30 * MINUTE
        moment = rng.choice([encounter.start, triage, encounter.end or triage])
        distance = rng.choice([-1, 0, 1]) * rng.choice([MINUTE, HOUR, 3 * DAY])
        return midnight(moment) if rng.random() < 0.15 else moment + distance

    for row in tables["diagnoses"]:
        row["recorded_at"] = rng.choice([None, None, near(encounters[row["encounter_id"]])])
    for row in tables["encounters"]:
        row["provider_type"] = rng.choice(["physician", "nurse"])
        encounter, linked = (
            encounters[row["encounter_id"]],
            {key: row[key] for key in ("patient_id", "encounter_id")},
        )
        unlinked = linked | {"encounter_id": None}
        for table, column, values in [
            ("medications", "ordered_at", {"name": f"drug {rng.randrange(20)}"}),
            (
                "procedures",
                "performed_at",
                {"code": rng.randrange(20), "category": rng.choice(["imaging", "ecg"])},
            ),
        ]:
            owner, at = rng.choice([(linked, None), (linked, near(encounter)), (unlinked, near(encounter))])
            tables[table].append(owner | values | {column: at})
        tables["contacts"].append(linked | {"kind": "message", "occurred_at": near(encounter)})
        fact = {
            "name": rng.choice(["vendor_score", "mood"]),
            "value": rng.randrange(9),
            "known_at": near(encounter),
        }
        tables["facts"].append({"patient_id": row["patient_id"]} | fact)
        for measure in rng.sample(list(MEASURES), 3):
            drawn, resulted = sorted([near(encounter), near(encounter)])
            tables["measurements"].append(
                rng.choice([linked, unlinked])
                | {"measure": measure, "value": rng.randrange(40, 200), "unit": MEASURES[measure]}
                | {"measured_at": drawn, "resulted_at": rng.choice([None, resulted, midnight(resulted)])}
            )
    return tables


def dense_histories(folder):
    tables = with_events(histories.random_histories(seed=4, patients=1500), random.Random(4))
    settings = f'timezone = "{ZONE}"\n{histories.AS_OF_SETTING}'
    write_project(folder, settings, **histories.shuffled_files(tables, seed=4))
    return settings


def simulated_hospital(folder):
    assert str(ZONE) == TIMEZONE
    simulate(folder, patients=2000)
    settings = f'timezone = "{ZONE}"\nas_of = {AS_OF}'
    write_project(folder, settings)
    return settings


@dataclass
class Journey:
    whole: Graph
    cut: Graph
    rows: dict[str, pl.DataFrame]

    def original(self, study):
        return pl.read_parquet(build(self.whole.studies[study].features).output.file)


@pytest.fixture(scope="module", params=[dense_histories, simulated_hospital])
def journey(request, tmp_path_factory):
    """Each patient is cut at one row of one study, so that one rebuild tests many rows of every study."""
    folder = tmp_path_factory.mktemp("whole")
    settings = request.param(folder)
    whole, cuts, chosen = graph_of(folder), {}, {}
    smallest_first = sorted(BUILT_IN, key=lambda study: index_rows(whole, study)["encounter_id"].n_unique())
    for study in smallest_first:
        free = index_rows(whole, study).filter(~pl.col("patient_id").is_in(list(cuts)))
        one_each = free.sort(KEY_COLUMNS).sample(fraction=1, shuffle=True, seed=0)
        one_each = one_each.unique("patient_id", keep="first", maintain_order=True)
        chosen[study] = one_each.head(one_each.height * 2 // 3)
        for patient, at in chosen[study].select("patient_id", "known_by").rows():
            cuts[patient] = Cut(at, is_triage(whole, study))
    tables = time_travel.cut_extract(time_travel.read_extract(folder / "extract"), cuts)
    files = {name: as_text(rows) for name, rows in tables.items()}
    # The census belongs to no patient, so it stays whole here.
    files |= {path.stem: path.read_bytes() for path in folder.glob("extract/census.csv")}
    return Journey(whole, graph_of(write_project(tmp_path_factory.mktemp("cut"), settings, **files)), chosen)


@pytest.mark.parametrize("study", BUILT_IN)
def test_features_are_the_same_without_the_future(journey, study):
    rows = journey.rows[study]
    assert rows.height >= 20
    assert set(rows["checkpoint_days"]) == set(journey.whole.studies[study].cohort.study.checkpoints)
    if is_triage(journey.whole, study):
        # The visit is open in the cut extract, and so no longer in the cohort.
        rebuilt = features_for(journey.cut, study, as_then_known(rows, at_triage=True))
        assert rebuilt.height == rows.height
    else:
        rebuilt = pl.read_parquet(build(journey.cut.studies[study].features).output.file)
        rebuilt = rebuilt.join(rows, on=[name for name in KEY_COLUMNS if name in rebuilt], how="semi")
        # A row leaves the cohort if the diagnosis that qualified it was recorded later.
        left = rows.join(rebuilt, on="encounter_id", how="anti")
        assert left.height < rows.height / 4
        if left.height:
            rebuilt = pl.concat([rebuilt, features_for(journey.cut, study, as_then_known(left))])
    changed = changed_features(journey.original(study), rebuilt)
    assert {name: row for name, row in changed.items() if not name.startswith(OF_OTHER_PATIENTS)} == {}


@pytest.mark.parametrize(
    ("study", "leaks"),
    [
        ("triage_admission", {"diagnosis_codes", "heart_rate_last"}),
        ("ed_revisit_72h", {"diagnosis_codes", "heart_rate_last", "medications", "procedure_codes"}),
        ("readmission_30d", {"fact_vendor_score", "hospital_score"}),
        ("heart_failure_windows", {"after_messages", "after_lab_tests", "after_medication_orders"}),
    ],
)
def test_features_that_look_ahead_are_caught(journey, study, leaks):
    moment = "known_by" if study.endswith("windows") else "predicted_at"
    too_late = journey.rows[study].with_columns(pl.col(moment) + 180 * DAY)
    original, rebuilt = (features_for(graph, study, too_late) for graph in (journey.whole, journey.cut))
    assert changed_features(original, rebuilt).keys() >= leaks
