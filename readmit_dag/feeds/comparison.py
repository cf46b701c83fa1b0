"""Compares tonight's profile with those of the nights that passed. It reads nothing else."""

from collections.abc import Mapping, Sequence
from datetime import date

from readmit_dag.feeds.findings import Finding
from readmit_dag.feeds.headers import dropped_columns
from readmit_dag.feeds.losses import Losses
from readmit_dag.feeds.newest import newest_of
from readmit_dag.feeds.profile import DEATHS, Profile
from readmit_dag.feeds.quiet import quiet_feeds
from readmit_dag.feeds.rejected import rejected_newest
from readmit_dag.feeds.shares import changed_columns
from readmit_dag.settings.project import CheckLimits


def compare(
    tonight: Profile, earlier: Sequence[Profile], accepted: Mapping[str, date], limits: CheckLimits
) -> list[Finding]:
    """`earlier` ends with the last night that passed. `accepted` has the day of each subject's new start."""
    findings = _of_newest_rows(tonight, earlier, accepted, limits) if tonight.day else []
    if earlier:
        losses = Losses(tonight, earlier[-1])
        # Rows that are now rejected have also gone, and can make the extract look older.
        if not any(found.name == "rejected/encounters" for found in findings):
            if older := losses.older_extract():
                return older
            is_raised = limits.max_shrink > CheckLimits().max_shrink
            findings = [*losses.gone_rows(limits.max_shrink if is_raised else 0), *findings]
        findings = [*losses.blank_columns(), *dropped_columns(tonight, earlier[-1]), *findings]
    firsts: dict[str, Finding] = {}
    for found in findings:
        firsts.setdefault(found.name, found)
    return list(firsts.values())


def _of_newest_rows(
    tonight: Profile, earlier: Sequence[Profile], accepted: Mapping[str, date], limits: CheckLimits
) -> list[Finding]:
    findings = []
    for name in tonight.tables:
        # Encounters have half of each check's level, and the other tables share the rest.
        share_of_level = 1 / 2 if name == "encounters" else 1 / 2 / (len(tonight.tables) - 1)
        newest = newest_of(name, tonight, earlier, accepted)
        findings += changed_columns(newest, share_of_level)
        if name != DEATHS:
            findings += rejected_newest(newest, share_of_level, limits.max_rejected_share)
        # New patients come with their encounters.
        if name != "patients":
            findings += quiet_feeds(newest, share_of_level)
    # The other rows of missing encounters are rejected for that, which the warning has said already.
    if any((found.check, found.subject) == ("quiet", "encounters") for found in findings):
        return [found for found in findings if found.check != "rejected" or found.subject == "encounters"]
    return findings
