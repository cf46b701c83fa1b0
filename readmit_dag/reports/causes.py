"""The findings about an extract as root causes, the costliest first."""

import re

from readmit_dag.features.vocabulary import finding_in_words
from readmit_dag.reports.formats import capital, count, percent
from readmit_dag.reports.results import Row

# These have a finding for each measure, and one remedy for all.
_OF_A_MEASURE = {"impossible": "Impossible values", "unknown unit of": "Values in an unknown unit"}
# The tables in which the cause may lie, the nearest first.
_FOLLOWS_FROM = {
    "its patient was rejected": ["patients"],
    "its encounter was rejected": ["encounters", "patients"],
}
_COST_OF_REJECTING = {
    "patients": "These patients are in no study and on no list.",
    "encounters": (
        "These visits and stays are in no study and on no list. They count neither as returns nor as "
        "earlier use, so rates and risks can come out too low."
    ),
    "diagnoses": "A stay may miss a cohort that needs the diagnosis, and the patient looks less ill.",
    "procedures": "A planned stay may count as a readmission, and features miss the procedure.",
}
_COST_OF_DOUBT = {
    "patients": "The patients stay in the studies, but may be grouped or followed up wrongly.",
    "encounters": (
        "The visits and stays are kept, but may be put in the wrong cohort or get the wrong outcome."
    ),
    "diagnoses": "Such a code may not count towards a cohort or a condition.",
}


def _number(rows: int | str) -> int:
    return rows if isinstance(rows, int) else 0


def _rows(findings: list[Row]) -> str:
    """Hidden counts are left out of a sum, which would give them away."""
    total, is_whole = (
        sum(_number(each["rows"]) for each in findings),
        all(_number(each["rows"]) for each in findings),
    )
    return f"{'' if is_whole else 'over '}{count(total)} rows" if total else "a few rows"


def _files(findings: list[Row]) -> str:
    """Each finding lists its own, and those of one cause need not be the same."""
    names = (name for each in findings for name in (each.get("file") or "").split(", "))
    return ", ".join(sorted(set(filter(None, names))))


def _kind(finding: Row) -> tuple[str, str]:
    """Its name, and the measure that it is about."""
    name = finding["check_name"]
    found = re.fullmatch(f"({'|'.join(_OF_A_MEASURE)}) (.+)", name)
    if found and finding["table_name"] == "measurements":
        return _OF_A_MEASURE[found[1]], finding_in_words(found[2])
    return capital(finding_in_words(name)), ""


def _cost(table: str, is_rejected: bool) -> str:
    if is_rejected:
        return _COST_OF_REJECTING.get(table, "Features are worked out without these rows.")
    return _COST_OF_DOUBT.get(table, "The rows are kept, and features lack any value that could not be used.")


def root_causes(findings: list[Row], row_counts: list[Row]) -> list[Row]:
    """Both have their small counts hidden already. What only follows from a cause is told with that cause."""
    read = {row["table_name"]: _number(row["read"]) for row in row_counts}
    rejecting = {
        each["table_name"]
        for each in findings
        if each["severity"] == "error" and each["check_name"] not in _FOLLOWS_FROM
    }
    groups: dict[tuple[str, str, bool], list[Row]] = {}
    followers: dict[str, list[str]] = {}
    for each in findings:
        if parents := [name for name in _FOLLOWS_FROM.get(each["check_name"], []) if name in rejecting]:
            followers.setdefault(parents[0], []).append(f"{_rows([each])} of {each['table_name']}")
        else:
            groups.setdefault((each["table_name"], _kind(each)[0], each["severity"] == "error"), []).append(
                each
            )
    causes = []
    for (table, name, is_rejected), members in groups.items():
        total = sum(_number(each["rows"]) for each in members)
        share = total / read[table] if read.get(table) else 0
        causes.append(
            members[0]
            | {
                "name": name,
                "file": _files(members),
                # By name, since their order by size would rank the hidden counts.
                "measures": sorted(
                    (measure for each in members if (measure := _kind(each)[1])), key=str.lower
                ),
                "rows": _rows(members),
                "share": share and (percent(share) if share >= 0.001 else "under 0.1%"),
                "is_rejected": is_rejected,
                "cost": _cost(table, is_rejected),
                "followers": followers.get(table, []) if is_rejected else [],
                "rank": (not is_rejected, table not in ("patients", "encounters"), -share, -total),
            }
        )
    return sorted(causes, key=lambda cause: cause["rank"])
