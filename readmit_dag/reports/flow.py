"""The boxes of a cohort's flow chart."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from readmit_dag.evaluation.disclosure import showable_steps
from readmit_dag.reports.results import Row


@dataclass(frozen=True)
class Box:
    criteria: list[str]
    episodes: int | None
    patients: int | None
    excluded: int | None


def _steps(attrition: pl.DataFrame, study: Row) -> list[Row]:
    steps = attrition.sort("step").to_dicts()
    if study["labelled"] < study["episodes"]:
        known = {"episodes": study["labelled"], "patients": study["labelled_patients"]}
        steps.append({"criterion": "With a known outcome", **known})
    return steps


def withheld_counts(attrition: pl.DataFrame, study: Row) -> set[int]:
    """Those that this study's chart hides. Another study with the same criterion must hide them too."""
    columns = ([step[name] for step in _steps(attrition, study)] for name in ("episodes", "patients"))
    return {
        count
        for counts in columns
        for count, is_shown in zip(counts, showable_steps(counts), strict=True)
        if not is_shown
    }


def _showable(counts: list[int], withheld: Collection[int]) -> list[bool]:
    """A study's last count is its size, which is shown whatever another study hides."""
    return [
        is_shown and (count == counts[-1] or count not in withheld)
        for count, is_shown in zip(counts, showable_steps(counts), strict=True)
    ]


def flow_boxes(attrition: pl.DataFrame, study: Row, withheld: Collection[int] = ()) -> list[Box]:
    """A criterion whose count would give a small one away shares the next criterion's box."""
    steps = _steps(attrition, study)
    has_episodes = _showable([step["episodes"] for step in steps], withheld)
    has_patients = _showable([step["patients"] for step in steps], withheld)
    boxes: list[Box] = []
    criteria = []
    for step, shows_episodes, shows_patients in zip(steps, has_episodes, has_patients, strict=True):
        criteria.append(step["criterion"])
        if shows_episodes or step is steps[-1]:
            episodes = step["episodes"] if shows_episodes else None
            before = boxes[-1].episodes if boxes else None
            excluded = None if before is None or episodes is None else before - episodes
            boxes.append(Box(criteria, episodes, step["patients"] if shows_patients else None, excluded))
            criteria = []
    return boxes
