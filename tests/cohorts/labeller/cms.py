"""The studies modelled on CMS's measures, and two of a user's own with the other criteria.

Each set holds those codes of the histories that belong to it.
"""

from tests.cohorts.labeller.labels import Labels

HEART_ATTACK = {"I21.4", "410.71"}
HEART_FAILURE = {"I50.23", "428.0"}
PNEUMONIA = {"J18.9", "507.0"}
SEPSIS, SEVERE_SEPSIS = {"A41.9", "038.9"}, {"R65.21", "995.92"}
COPD = {"J44.1", "491.21", "J44.9"}
EXACERBATION, RESPIRATORY_FAILURE = {"J44.1", "491.21"}, {"J96.01", "518.81"}
PSYCHIATRIC_OR_REHABILITATION = {"F20.9", "V57.89"}
CANCER_OR_CHILDBIRTH = {"C34.90", "162.9", "Z51.11", "O80"}
KNEE_REPLACEMENT, ASSIST_DEVICE = {"0SRC0J9", "81.54"}, {"02HA0QZ", "37.66"}
SURGERY = KNEE_REPLACEMENT | ASSIST_DEVICE | {"0TY00Z0"}


def principals(episode):
    return {each.principal for each in episode.members} - {None}


def diagnoses(episode):
    return {code for each in episode.members for _, code in each.diagnoses}


def procedures(*records):
    return {code for each in records for _, code in each.procedures}


def is_pneumonia(stay):
    behind_sepsis = principals(stay) & SEPSIS and diagnoses(stay) & PNEUMONIA
    return principals(stay) & PNEUMONIA or (behind_sepsis and not diagnoses(stay) & SEVERE_SEPSIS)


def is_copd(stay):
    return principals(stay) & COPD or (
        principals(stay) & RESPIRATORY_FAILURE and diagnoses(stay) & EXACERBATION
    )


def condition_of(stay):
    found = {
        "Heart attack": principals(stay) & HEART_ATTACK,
        "Heart failure": principals(stay) & HEART_FAILURE,
        "Pneumonia": is_pneumonia(stay),
        "COPD": is_copd(stay),
    }
    return next(filter(found.get, found), None)


class CmsStudies(Labels):
    def first_returns(self, qualifies, washout_days=None, kinds=("inpatient",), min_age=65):
        follow_up_end = self.follow_up_end("inpatient")
        for patient in self.patients:
            index = None
            for stay in self.episodes(patient, "inpatient"):
                if not self.left_alive(patient, stay) or self.age(patient, stay) < min_age:
                    continue
                if washout_days and index and self.days_between(index.end, stay.first.start) <= washout_days:
                    continue
                if qualifies(patient, stay):
                    index, outcomes = stay, self.first_return(patient, stay, kinds)
                    yield (stay.first.id, None), self.row_for_days(stay, outcomes, 30, follow_up_end)

    def cms_hospital_wide(self):
        def qualifies(patient, stay):
            is_in_a_cohort = procedures(*stay.members) & SURGERY or principals(stay) - CANCER_OR_CHILDBIRTH
            return is_in_a_cohort and not principals(stay) & PSYCHIATRIC_OR_REHABILITATION

        return self.first_returns(qualifies)

    def cms_ami(self):
        def qualifies(patient, stay):
            return principals(stay) & HEART_ATTACK and self.days_between(stay.first.start, stay.end) > 0

        return self.first_returns(qualifies, washout_days=30)

    def cms_heart_failure(self):
        def qualifies(patient, stay):
            year_before = [
                each
                for each in patient.encounters
                if each.end and 0 <= self.days_between(each.end, stay.first.start) <= 365
            ]
            return (
                principals(stay) & HEART_FAILURE
                and not procedures(*stay.members, *year_before) & ASSIST_DEVICE
            )

        return self.first_returns(qualifies, washout_days=30)

    def cms_pneumonia(self):
        return self.first_returns(lambda patient, stay: is_pneumonia(stay), washout_days=30)

    def cms_copd(self):
        return self.first_returns(lambda patient, stay: is_copd(stay), washout_days=30)

    def insured(self):
        def qualifies(patient, stay):
            is_insured = (stay.first.payer or "").lower() in ("medicare", "medicaid")
            is_mild = stay.first.acuity is not None and stay.first.acuity > 2
            return is_insured and (is_mild or stay.last.disposition == "home")

        return self.first_returns(qualifies, 7, kinds=("inpatient", "emergency", "observation"), min_age=0)

    def first_knee(self):
        def qualifies(patient, stay):
            stays = self.episodes(patient, "inpatient")
            return stay == next(
                (each for each in stays if procedures(*each.members) & KNEE_REPLACEMENT), None
            )

        return self.first_returns(qualifies, min_age=0)
