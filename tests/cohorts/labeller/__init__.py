"""The studies in slow, plain Python, written from the rules and sharing nothing with the SQL.

Times are aware and in UTC, so that Python subtracts and compares them as elapsed time.
"""

from tests.cohorts.labeller.cms import CmsStudies
from tests.cohorts.labeller.records import Encounter, Patient, Row
from tests.cohorts.labeller.studies import WINDOWS, BuiltInStudies

__all__ = ["WINDOWS", "Encounter", "Labeller", "Patient", "Row"]


class Labeller(BuiltInStudies, CmsStudies):
    def rows(self, study):
        """A study's rows by (encounter, window). The window is None in a study that has only one."""
        return dict(getattr(self, study)())
