"""Whether the extract is still being refreshed."""

from datetime import datetime

from readmit_dag.settings.project import Project

# Drift is judged on these last days, so they are those whose features a night makes.
RECENT_DAYS = 30


def staleness(project: Project, latest_at: str | None, now: datetime) -> list[str]:
    """A warning, if the extract's latest encounter is too long before `as_of` or, without that, `now`."""
    as_of = project.as_of
    hours = ((as_of or now) - datetime.fromisoformat(latest_at)).total_seconds() / 3600 if latest_at else 0
    if hours <= project.settings.stale_after_hours:
        return []
    effect = "before as_of, so later returns are missed" if as_of else "old, so the worklist is out of date"
    return [f"the extract's latest encounter is {hours / 24:.0f} days {effect}"]
