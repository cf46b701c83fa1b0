"""Dense random histories, in which each encounter is placed at an awkward distance from an earlier one."""

import csv
import io
import random
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.cohorts.labeller import WINDOWS, Encounter, Patient

ZONE = ZoneInfo("America/New_York")
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def midnight(moment, days_later=0):
    return datetime.combine(moment.astimezone(ZONE).date() + days_later * DAY, time(), ZONE).astimezone(UTC)


AS_OF_SETTING = "as_of = 2023-12-31"
AS_OF = datetime(2024, 1, 1, 5, tzinfo=UTC)
LAST_START = AS_OF + 5 * DAY
CLOCK_CHANGES = [datetime(2023, 3, 12, 7, tzinfo=UTC), datetime(2022, 11, 6, 6, tzinfo=UTC)]

KINDS = {"emergency": 9, "inpatient": 9, "observation": 1, "post_acute": 1, "outpatient": 1}
DISPOSITIONS = {"home": 12, "home_health": 1, "facility": 1, "transferred": 4, "admitted": 3, None: 5}
DISPOSITIONS |= {"still_a_patient": 1.5}
DISPOSITIONS |= dict.fromkeys(["hospice", "against_advice", "left_unseen", "died", "other"], 0.5)
COMPLAINTS = [None, "Abdominal Pain", "ABD PAIN", "lower abd. pain", "chest pain", "abdominal swelling"]
# Codes of each study, and their nearest misses.
CODES = [
    *(("icd10", code) for code in ["I50.23", "i509", "I11.0", "I13.2", "I11.9", "I13.10", "J44.1", "E11.9"]),
    *(("icd10", code) for code in ["S72.001A", "S72.142B", "S72.21XC", "S72.0", "S72.001D", "S72.301A"]),
    *(("icd10", code) for code in ["R10.9", "R11.0", "T34.011A", "T36.0X1A", "T79.0XXA", "C78.0"]),
    *(("icd9", code) for code in ["428.0", "402.91", "404.13", "402.90", "042.8", "820.21", "821.00"]),
    *(("icd9", code) for code in ["789.00", "789.1", "959.9", "960.0"]),
    *(("snomed", code) for code in ["88805009", "359817006", "428251008"]),
]
# By system: an always planned, an acute and a chronic diagnosis; an always planned procedure, a potentially
# planned one and one on no list.
PRINCIPAL = {"icd10": ["Z51.11", "A41.9", "M17.11"], "icd9": ["V58.11", "038.9", "715.36"]}
PROCEDURES = {"icd10": ["0TY00Z0", "0SRC0J9", "5A1955Z"], "icd9": ["55.69", "81.54", "96.04"]}
# Codes of CMS's cohorts, and their nearest misses, with how often each is drawn.
CMS_PRINCIPAL = dict.fromkeys(["I21.4", "410.71", "I50.23", "428.0", "A41.9", "038.9"], 4)
CMS_PRINCIPAL |= dict.fromkeys(["J18.9", "507.0", "J44.1", "491.21", "J96.01", "518.81"], 2)
CMS_PRINCIPAL |= dict.fromkeys(["I22.0", "410.72", "J12.82", "M17.11", "C34.90", "162.9", "Z51.11"], 1)
CMS_PRINCIPAL |= dict.fromkeys(["O80", "F20.9", "V57.89"], 1)
CMS_SECONDARY = ["J18.9", "507.0", "J44.1", "491.21", "J44.9", "R65.21", "995.92", "I50.23", "F20.9"]
CMS_PROCEDURES = {"0SRC0J9": 3, "81.54": 3, "02HA0QZ": 1, "37.66": 1, "0TY00Z0": 1, "5A1955Z": 2, "96.04": 2}


def weighted(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def first_start(rng):
    return rng.choice(
        [
            AS_OF - rng.randrange(600 * 24) * HOUR,
            AS_OF - rng.randrange(365 * 24, 600 * 24) * HOUR,
            rng.choice(CLOCK_CHANGES) - rng.randrange(96) * HOUR,
            midnight(AS_OF, -rng.choice([0, 3, 4, 30, 31, *WINDOWS])) - rng.choice([0, 1, 3, 24]) * HOUR,
        ]
    )


def moment_near(rng, earlier):
    end = earlier.end or earlier.start
    nudge = rng.choice([-1, 0, 0, 1]) * MINUTE
    return rng.choice(
        [
            earlier.start,
            earlier.start + (end - earlier.start) // MINUTE // 2 * MINUTE,
            end + nudge,
            end + 6 * HOUR + nudge,
            midnight(end, rng.choice([1, 2])) + nudge,
            end + 72 * HOUR + nudge,
            end + rng.choice([71, 73]) * HOUR + nudge,
            midnight(end, 31) + nudge,
            midnight(end, rng.choice(WINDOWS) + 1) + nudge,
            end + rng.randrange(40 * 24) * HOUR,
        ]
    )


def random_encounter(rng, encounter_id, earlier, open_share):
    neighbour = rng.choice(earlier) if earlier else None
    start = moment_near(rng, neighbour) if neighbour else first_start(rng)
    kind = neighbour.kind if neighbour and rng.random() < 0.4 else weighted(rng, KINDS)
    hours = rng.choice([0, 1, 3, 24, 50, 200] if kind == "inpatient" else [0, 0.25, 1, 3, 3, 24])
    end = start + hours * HOUR
    if neighbour and neighbour.end and neighbour.end >= start and rng.random() < 0.2:
        end = neighbour.end
    # Either time may be only a date.
    start = midnight(start) if rng.random() < 0.1 else start
    end = max(start, midnight(end)) if rng.random() < 0.1 else end
    return Encounter(
        encounter_id,
        kind,
        start,
        None if rng.random() < open_share else end,
        weighted(rng, DISPOSITIONS),
        planned=weighted(rng, {False: 4, None: 2, True: 1}),
        # Stays at level 3 with no visit before them would stop the triage study.
        acuity=rng.choice([None, 2, 3, 3, 3] if kind == "emergency" else [None, 2, 2, 4, 4]),
        complaint=rng.choice(COMPLAINTS),
        triaged_at=rng.choice([None, start + 10 * MINUTE, start + 2 * HOUR]),
        diagnoses=tuple(rng.sample(CODES, rng.randrange(4))),
    )


def random_patient(rng, number, open_share):
    encounters = []
    # As text, "10" sorts before "9".
    for suffix in rng.sample(range(5, 15), rng.randint(1, 9)):
        encounter = random_encounter(rng, f"{number}-{suffix}", encounters, open_share)
        encounters += [encounter] if encounter.start <= LAST_START else []
    first_day = encounters[0].start.astimezone(ZONE).date()
    age = rng.choice([5, 18, 18, 40, 65, 65, 80, 80])
    born = date(first_day.year - age, first_day.month, first_day.day) + rng.choice([-1, 0, 1]) * DAY
    last = max(encounters, key=lambda each: each.end or each.start)
    died = max(moment_near(rng, last), last.end or last.start)
    return Patient(str(number), born, died if rng.random() < 0.3 and died < LAST_START else None, encounters)


def random_histories(seed, patients, open_share=0.04):
    rng = random.Random(seed)
    return [random_patient(rng, number, open_share) for number in range(patients)]


def late_rows():
    """A booking, and rows so far beyond the others that they prove no follow-up."""
    rows = [("inpatient", 12, True), ("inpatient", 150, None), ("emergency", 400, None)]
    encounters = [
        Encounter(f"late-{days}", kind, LAST_START + days * DAY, None, planned=planned)
        for kind, days, planned in rows
    ]
    return Patient("late", date(1950, 1, 1), None, encounters)


def with_codes_for_marks(patient, rng):
    """No stay says whether it was planned. Most have codes that do, except in the last three weeks."""

    def coded(stay):
        system = rng.choice(list(PRINCIPAL))
        return replace(
            stay,
            planned=None,
            diagnoses=((system, rng.choices(PRINCIPAL[system], [1, 4, 4])[0]), *stay.diagnoses),
            has_principal=rng.random() < (0.9 if stay.start < AS_OF - 21 * DAY else 0.2),
            procedures=tuple(
                (system, code) for code in rng.choices(PROCEDURES[system], [1, 5, 5], k=rng.randrange(3))
            ),
        )

    return replace(
        patient, encounters=[coded(each) if each.kind == "inpatient" else each for each in patient.encounters]
    )


def with_cms_codes(patient, rng):
    """Most patients are old, and their stays are often for one thing, so that wash-outs chain."""
    usual = weighted(rng, CMS_PRINCIPAL)

    def coded(stay):
        principal = usual if rng.random() < 0.6 else weighted(rng, CMS_PRINCIPAL)
        codes = [principal, *rng.sample(CMS_SECONDARY, rng.randrange(3))]
        done = [weighted(rng, CMS_PROCEDURES) for _ in range(rng.choice([0, 0, 1, 2]))]
        return replace(
            stay,
            diagnoses=tuple(("icd9" if code[0] in "0123456789V" else "icd10", code) for code in codes),
            has_principal=rng.random() < 0.95,
            procedures=tuple(("icd9" if "." in code else "icd10", code) for code in done),
            payer=rng.choice(["Medicare", "MEDICARE", "Medicaid", "Medicare Advantage", None]),
        )

    born = patient.born if patient.born.year < 1960 else date(1940, 1, 1)
    encounters = [coded(each) if each.kind == "inpatient" else each for each in patient.encounters]
    return replace(patient, born=born, encounters=encounters)


def without_times(patient):
    encounters = [
        replace(each, start=midnight(each.start), end=each.end and midnight(each.end), triaged_at=None)
        for each in patient.encounters
    ]
    return replace(patient, died=patient.died and midnight(patient.died), encounters=encounters)


def written(value):
    """A time as a site would write it: local, with an offset only for the first of a repeated hour."""
    if not isinstance(value, datetime):
        return "" if value is None else str(value)
    local = value.astimezone(ZONE)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        return local.isoformat()
    return local.strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")


def as_text(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: written(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def as_tables(patients):
    encounters = [(patient.id, each) for patient in patients for each in patient.encounters]
    return {
        "patients": [
            {"patient_id": patient.id, "birth_date": patient.born, "death_at": patient.died}
            for patient in patients
        ],
        "encounters": [
            {"encounter_id": each.id, "patient_id": patient_id, "kind": each.kind}
            | {"started_at": each.start, "ended_at": each.end, "triaged_at": each.triaged_at}
            | {"disposition": each.disposition, "planned": each.planned}
            | {"acuity": each.acuity, "chief_complaint": each.complaint, "payer": each.payer}
            for patient_id, each in encounters
        ],
        "diagnoses": [
            {"patient_id": patient_id, "encounter_id": each.id, "system": system, "code": code, "rank": rank}
            for patient_id, each in encounters
            for rank, (system, code) in enumerate(each.diagnoses, 1 if each.has_principal else 2)
        ],
        "procedures": [
            {"patient_id": patient_id, "encounter_id": each.id, "system": system, "code": code}
            for patient_id, each in encounters
            for system, code in each.procedures
        ],
    }


def with_merges(tables, seed):
    """A fifth of the patients also have a chain of merged records, which hold some of their rows."""
    rng = random.Random(seed)
    patients, records = [], {}
    for patient in tables["patients"]:
        id = patient["patient_id"]
        chain = records[id] = [id, f"{id}a", f"{id}b"][: rng.choices([1, 2, 3], [8, 1, 1])[0]]
        patients += [
            patient | {"patient_id": record, "merged_into": into}
            for record, into in zip(chain, [None, *chain], strict=False)
        ]
    filed_under = {
        row["encounter_id"]: rng.choice(records[row["patient_id"]]) for row in tables["encounters"]
    }
    return {"patients": patients} | {
        name: [row | {"patient_id": filed_under[row["encounter_id"]]} for row in rows]
        for name, rows in tables.items()
        if name != "patients"
    }


def shuffled_files(tables, seed):
    rng = random.Random(seed)
    return {name: as_text(rng.sample(rows, len(rows))) for name, rows in tables.items() if rows}
