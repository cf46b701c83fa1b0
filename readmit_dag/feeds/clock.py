"""Whether the machine's clock and the extract's agree. They need not with `as_of` or shifted dates."""

from datetime import datetime, timedelta

from readmit_dag.feeds.findings import Finding
from readmit_dag.feeds.profile import Profile
from readmit_dag.settings.project import Project

STALE = "stale"
# Two machines' clocks may differ a little, and so may a mistyped arrival or two.
_LEEWAY, _FEWEST_AHEAD = timedelta(hours=1), 3


def clock_findings(project: Project, profile: Profile, now: datetime) -> list[Finding]:
    if project.as_of or profile.latest_at is None:
        return []
    age, limit = now - profile.latest_at, timedelta(hours=project.settings.stale_after_hours)
    if age > limit:
        text = (
            f"The extract has no arrival after {profile.latest_at:%Y-%m-%d}. "
            "Later discharges are missing from the list, and patients on it may be back in hospital."
        )
        # It gets worse each time that its age doubles.
        return [Finding(check="clock", subject=STALE, text=text, level=(age // limit).bit_length())]
    if age < -_LEEWAY or profile.arrivals_ahead >= _FEWEST_AHEAD:
        text = (
            "The extract has arrivals that lie in the future, so its times, the project's time zone or this "
            "machine's clock are wrong. The newest discharges may be missing from the list."
        )
        return [Finding(check="clock", subject="ahead", text=text, level=int(profile.arrivals_ahead > 0))]
    return []
