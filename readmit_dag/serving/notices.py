"""What has become known since a release was published: that a later run failed, or that time has passed."""

from datetime import UTC, datetime, timedelta

from readmit_dag.nightly.published import ListKind, PublishedList
from readmit_dag.settings.project import Project
from readmit_dag.storage.last_run import LastRun, last_run
from readmit_dag.storage.releases import current_link

_CHECK_FIRST = {
    "worklist": "Check that a patient is alive and at home before you call.",
    "inpatients": "Check that a patient is still in hospital.",
}


def why_stale(project: Project, now: datetime, kind: ListKind = "worklist") -> list[str]:
    """Why the current release may not be up to date, if there is a reason."""
    linked_at = datetime.fromtimestamp(current_link(project.output).lstat().st_mtime, UTC)
    run = last_run(project.output) or LastRun("published", linked_at)
    when, published = (f"{at.astimezone(project.zone):%-d %B %Y at %H:%M}" for at in (run.at, linked_at))
    older = f"this list is from the last night that was published, on {published}. {_CHECK_FIRST[kind]}"
    if run.status == "failed":
        return [f"The last run failed, on {when}, so {older}"]
    if run.status == "started":
        return [f"The run that began on {when} has failed or is not finished, so {older}"]
    if now - run.at > timedelta(hours=project.settings.stale_after_hours):
        return [f"This list is old: no run has refreshed it since {when}. {_CHECK_FIRST[kind]}"]
    return []


def with_notices(
    project: Project, lists: list[PublishedList], now: datetime, kind: ListKind = "worklist"
) -> list[PublishedList]:
    stale = why_stale(project, now, kind)
    return [
        each.with_notices([*stale, *_age(project, each, now), *_of_first_format(each)], is_stale=bool(stale))
        for each in lists
    ]


def _age(project: Project, listed: PublishedList, now: datetime) -> list[str]:
    """With `as_of` a list is meant to be of the past, and a prepared table's has no date of its own."""
    if project.as_of or not any("morning" in row or row["days_left"] is not None for row in listed.patients):
        return []
    age = now - datetime.fromisoformat(listed.summary["scored_at"])
    is_old = age > timedelta(hours=project.settings.stale_after_hours)
    return [f"This list is out of date: its data is {age / timedelta(days=1):.0f} days old."] * is_old


def _of_first_format(listed: PublishedList) -> list[str]:
    """Until the first run after an upgrade."""
    is_old = not listed.headline["window_days"] and any(
        row.get("risk_at_discharge", 0) is None for row in listed.patients
    )
    return ["This list is from before an upgrade, so its risks are those at discharge."] * is_old
