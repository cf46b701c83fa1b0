"""The studies that run by default."""

import re
from datetime import timedelta

from tests.cohorts.labeller.labels import Labels
from tests.cohorts.labeller.records import Row

WINDOWS = (7, 14, 21, 30, 60, 90, 180, 365)
WENT_HOME = ("home", "home_health", "facility")
HEART_FAILURE = {
    "icd9": r"428|402\d1|404\d[13]",
    "icd10": r"I50|I110|I130|I132",
    "snomed": r"(88805009|84114007)$",
}
HIP_FRACTURE = {"icd9": r"820", "icd10": r"S72[012](.{0,2}|..[ABC])$", "snomed": r"359817006$"}
ABDOMINAL_PAIN = {"icd9": r"7890", "icd10": r"R10", "snomed": r"21522001$"}
INJURY = {"icd9": r"8\d\d|9[0-5]\d", "icd10": r"S\d\d|T[012]\d|T3[0-4]|T79"}


class BuiltInStudies(Labels):
    def revisits(self, qualifies):
        follow_up_end = self.follow_up_end("emergency")
        for patient in self.patients:
            stays = [each for each in patient.encounters if each.kind in ("inpatient", "observation")]
            for visit in self.episodes(patient, "emergency"):
                if visit.is_open or visit.first.planned or visit.last.disposition not in WENT_HOME:
                    continue
                if any(self.began_during(visit, stay) for stay in stays):
                    continue
                if qualifies(self.age(patient, visit), visit):
                    outcomes = self.outcomes(patient, visit, ["emergency", "observation", "inpatient"])
                    yield (visit.first.id, None), self.row_for_72_hours(visit, outcomes, follow_up_end)

    def ed_revisit_72h(self):
        return self.revisits(lambda age, visit: True)

    def pediatric_revisit_72h(self):
        return self.revisits(lambda age, visit: age < 18)

    def abdominal_revisit_72h(self):
        def qualifies(age, visit):
            complains = re.search(r"(abdominal|abd\.?) pain", visit.first.complaint or "", re.IGNORECASE)
            return age >= 18 and (complains or visit.has(ABDOMINAL_PAIN)) and not visit.has(INJURY)

        return self.revisits(qualifies)

    def heart_failure_30d(self):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            for stay in self.episodes(patient, "inpatient"):
                if (
                    stay.has(HEART_FAILURE)
                    and self.age(patient, stay) >= 18
                    and self.left_alive(patient, stay)
                ):
                    outcomes = self.outcomes(patient, stay, ["inpatient"])
                    yield (stay.first.id, None), self.row_for_days(stay, outcomes, 30, follow_up_end)

    def readmission_30d(self):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            for stay in self.episodes(patient, "inpatient"):
                if self.age(patient, stay) >= 18 and self.left_alive(patient, stay, against_advice=True):
                    outcomes = self.outcomes(patient, stay, ["inpatient"])
                    yield (stay.first.id, None), self.row_for_days(stay, outcomes, 30, follow_up_end)

    def first_stays(self, codes):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            stay = next((each for each in self.episodes(patient, "inpatient") if each.has(codes)), None)
            if stay and self.age(patient, stay) >= 65 and self.left_alive(patient, stay):
                outcomes = self.outcomes(patient, stay, ["inpatient", "emergency"], death=True)
                for days in WINDOWS:
                    yield (stay.first.id, days), self.row_for_days(stay, outcomes, days, follow_up_end)

    def heart_failure_windows(self):
        return self.first_stays(HEART_FAILURE)

    def hip_fracture_windows(self):
        return self.first_stays(HIP_FRACTURE)

    def triage_admission(self):
        for patient in self.patients:
            for visit in self.episodes(patient, "emergency"):
                disposition = visit.last.disposition
                if not visit.is_open and visit.first.acuity == 3 and disposition in (*WENT_HOME, "admitted"):
                    triaged_at = visit.first.triaged_at or visit.first.start + timedelta(minutes=30)
                    predicted_at = min(max(triaged_at, visit.first.start), self.latest_end(self.whole(visit)))
                    admitted_at = max(visit.end, predicted_at) if disposition == "admitted" else None
                    row = Row(predicted_at, int(bool(admitted_at)), None, admitted_at)
                    yield (visit.first.id, None), row
