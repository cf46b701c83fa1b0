"""What becomes of a night: what stops it, which warnings are in force, and what someone must be told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from readmit_dag.feeds.clock import clock_findings
from readmit_dag.feeds.findings import STOPS, Finding
from readmit_dag.feeds.profile import DEATHS, Counts, Profile
from readmit_dag.settings.project import Project

Comparison = Callable[[Profile, dict[str, date]], list[Finding]]


class Night(Counts):
    """What is kept of a night that passed."""

    profile: Profile
    # Those in force, and not accepted.
    warnings: list[Finding] = []
    # By subject, the day on which a change was accepted. What is usual is then learned anew.
    accepted: dict[str, date] = {}
    # The clock's warnings that were accepted, and have not cleared since.
    accepted_clock: list[str] = []


@dataclass(frozen=True)
class Verdict:
    stops: list[Finding]
    night: Night
    # The warnings that have started or got worse.
    news: list[Finding]
    newly_accepted: list[Finding]


def judge(
    project: Project, tonight: Profile, last: Night | None, compare: Comparison, now: datetime, accept: bool
) -> Verdict:
    """An extract that has passed is not compared again, but the clock moves on."""
    is_new, last = last is None or last.profile != tonight, last or Night(profile=tonight)
    stops, warnings = [], [found for found in last.warnings if found.check != "clock"]
    if is_new:
        findings = compare(tonight, last.accepted)
        stops = [found for found in findings if found.check in STOPS]
        warnings = _in_force(tonight, [found for found in findings if found not in stops], warnings)
    clock = clock_findings(project, tonight, now)
    accepted_clock = [found.name for found in clock if accept or found.name in last.accepted_clock]
    of_clock = [found for found in clock if found.name not in last.accepted_clock]
    if accept:
        starts = {
            found.subject: tonight.day
            for found in [*stops, *warnings]
            if tonight.day and found.check != "gone"
        }
        night = Night(profile=tonight, accepted=last.accepted | starts, accepted_clock=accepted_clock)
        return Verdict([], night, [], [*stops, *_causes(warnings), *of_clock])
    warnings = [*_causes(warnings), *of_clock]
    levels = {found.name: found.level for found in last.warnings}
    news = [found for found in warnings if found.level > levels.get(found.name, -1)]
    night = Night(profile=tonight, warnings=warnings, accepted=last.accepted, accepted_clock=accepted_clock)
    return Verdict(stops, night, news, [])


def _in_force(tonight: Profile, found_tonight: Sequence[Finding], before: Sequence[Finding]) -> list[Finding]:
    """A warning gets worse when it has lasted a week, and again each time that its age doubles."""
    earlier = {found.name: found for found in before}
    lasting = {found.name: found for found in before if found.symptom and found.symptom.shows_in(tonight)}
    warnings = []
    for name, found in (lasting | {found.name: found for found in found_tonight}).items():
        was = earlier.get(name, found)
        first_warned = was.first_warned or tonight.day_at(0)
        weeks = max(0, (tonight.day_at(0) - first_warned).days) // 7
        level = max(was.level, found.level, 2 * weeks.bit_length())
        warnings.append(found.model_copy(update={"first_warned": first_warned, "level": level}))
    return warnings


def _causes(warnings: Sequence[Finding]) -> list[Finding]:
    """When encounters are missing, so are their other rows, and the rows that are left are another mix."""
    quiet = {found.subject for found in warnings if found.check == "quiet"}

    def follows(found: Finding) -> bool:
        table = found.subject.partition(".")[0]
        is_of_their_rows = "encounters" in quiet and table not in ("encounters", DEATHS)
        return is_of_their_rows or (found.check == "unlike" and table in quiet)

    return [found for found in warnings if not follows(found)]
