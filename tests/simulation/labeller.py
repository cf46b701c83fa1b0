"""A slow, plain labeller that reads only the written extract, after the rules of the built-in studies."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import polars as pl

from readmit_dag.simulation import AS_OF

UB04 = {"01": "home", "02": "transferred", "03": "facility", "06": "home_health", "07": "against_advice"}
UB04 |= {"09": "admitted", "20": "died", "50": "hospice"}
WINDOW_CODES = {
    "heart_failure_windows": ("I50", "I110", "I130"),
    "hip_fracture_windows": ("S720", "S721", "S722"),
}


@dataclass
class Episode:
    first: dict
    start: datetime
    end: datetime | None
    disposition: str
    codes: set

    def has(self, prefixes):
        return any(code.startswith(prefixes) for code in self.codes)


def read(folder, table):
    with (folder / "extract" / f"{table}.csv").open() as file:
        yield from csv.DictReader(file)


def episodes_by_patient(folder):
    codes = defaultdict(set)
    for row in read(folder, "diagnoses"):
        codes[row["encounter_id"]].add(row["code"].upper().replace(".", ""))
    rows = [
        row for row in read(folder, "encounters") if row["kind"] in ("emergency", "inpatient", "observation")
    ]
    episodes = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["started_at"], row["encounter_id"])):
        try:
            start = datetime.fromisoformat(row["started_at"])
        except ValueError:
            continue
        end = datetime.fromisoformat(row["ended_at"]) if row["ended_at"] else None
        if end and end < start:
            continue
        new = Episode(
            row, start, end, UB04.get(row["disposition"], row["disposition"]), codes[row["encounter_id"]]
        )
        same_kind = [old for old in episodes[row["patient_id"]] if old.first["kind"] == row["kind"]]
        if same_kind and continues(same_kind[-1], new):
            old = same_kind[-1]
            old.end, old.disposition, old.codes = new.end, new.disposition, old.codes | new.codes
        else:
            episodes[row["patient_id"]].append(new)
    return episodes


def continues(old, new):
    end = old.end or old.start
    is_transfer = old.first["kind"] == "inpatient" and old.disposition == "transferred"
    return new.start <= end or (is_transfer and (new.start.date() - end.date()).days <= 1)


def label_patient(patient, episodes):
    """Yields study, episode, window, age, label (None until its window has passed) and days to the event."""
    born = date.fromisoformat(patient["birth_date"])
    deaths = [datetime.fromisoformat(patient["death_at"])] if patient["death_at"] else []
    entered = set()
    for episode in episodes:
        if not episode.end:
            continue
        start, end, kind = episode.start, episode.end, episode.first["kind"]
        age = start.year - born.year - ((start.month, start.day) < (born.month, born.day))
        later = [other for other in episodes if other.start > end and other.first["planned"] == "false"]
        days_followed = (AS_OF - end.date()).days
        if kind == "emergency":
            went_home = episode.disposition in ("home", "home_health", "facility")
            if episode.first["acuity"] == "3" and (went_home or episode.disposition == "admitted"):
                yield "triage_admission", episode, None, age, not went_home, None
            if went_home:
                is_back = any(other.start - end <= timedelta(hours=72) for other in later)
                label = is_back if days_followed >= 3 else None
                yield "ed_revisit_72h", episode, None, age, label, None
                if age < 18:
                    yield "pediatric_revisit_72h", episode, None, age, label, None
                elif "abd" in episode.first["chief_complaint"].lower() or episode.has("R10"):
                    yield "abdominal_revisit_72h", episode, None, age, label, None
        if kind == "inpatient":
            left_alive = episode.disposition not in ("died", "transferred", "against_advice")
            stays = [other.start for other in later if other.first["kind"] == "inpatient"]
            visits = [other.start for other in later if other.first["kind"] == "emergency"]
            days = days_until(stays, end)
            label = days <= 30 if days_followed >= 30 else None
            if age >= 18 and episode.disposition not in ("died", "transferred"):
                yield "readmission_30d", episode, None, age, label, days
            if left_alive and age >= 18 and episode.has(WINDOW_CODES["heart_failure_windows"]):
                yield "heart_failure_30d", episode, None, age, label, days
            for study, prefixes in WINDOW_CODES.items():
                if episode.has(prefixes) and study not in entered:
                    entered.add(study)
                    days = days_until(stays + visits + deaths, end)
                    for window in (7, 30, 90, 365) if left_alive and age >= 65 else ():
                        yield (
                            study,
                            episode,
                            window,
                            age,
                            days <= window if days_followed >= window else None,
                            days,
                        )


def days_until(events, end):
    return min(((event.date() - end.date()).days for event in events), default=9999)


def labelled(folder):
    """Every cohort row with a known label, beside its true risk."""
    episodes = episodes_by_patient(folder)
    patients = {row["patient_id"]: row for row in read(folder, "patients")}
    rows = [
        (
            study,
            patient_id,
            episode.first["encounter_id"],
            episode.end,
            episodes[patient_id].index(episode),
            *rest,
        )
        for patient_id, patient in patients.items()
        for study, episode, *rest in label_patient(patient, episodes[patient_id])
    ]
    columns = [
        "study",
        "patient_id",
        "encounter_id",
        "ended_at",
        "earlier",
        "window_days",
        "age",
        "label",
        "days",
    ]
    labels = pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None).drop_nulls("label")
    truth = pl.read_parquet(folder / "truth" / "true_risk.parquet").cast({"window_days": pl.Int64})
    return labels.join(
        truth, on=["study", "encounter_id", "window_days"], how="left", nulls_equal=True, validate="1:1"
    )
