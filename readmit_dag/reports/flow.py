"""The boxes of a cohort's flow chart."""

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


def flow_boxes(attrition: pl.DataFrame, study: Row) -> list[Box]:
    """A criterion whose count would give a small one away shares the next criterion's box."""
    steps = attrition.sort("step").to_dicts()
    if study["labelled"] < study["episodes"]:
        known = {"episodes": study["labelled"], "patients": study["labelled_patients"]}
        steps.append({"criterion": "With a known outcome", **known})
    has_episodes = showable_steps([step["episodes"] for step in steps])
    has_patients = showable_steps([step["patients"] for step in steps])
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
