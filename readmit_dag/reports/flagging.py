"""The slider's steps: what comes of flagging the highest risks."""

from readmit_dag.reports.formats import count, number, percent
from readmit_dag.reports.results import Row

_USUAL_SHARE = 0.1


def slider_steps(steps: list[Row]) -> list[dict[str, str]]:
    """Each step's figures as text. The last line of the table flags everyone, and so holds the totals."""
    worded = []
    for step in steps[:-1]:
        rows, events, flagged, caught = (
            steps[-1]["flagged"],
            steps[-1]["caught"],
            step["flagged"],
            step["caught"],
        )
        cleared = rows - events - flagged + caught
        worded.append(
            {
                "share": percent(flagged / rows, 0 if flagged / rows >= 0.01 else 1),
                "reached": percent(caught / events, 0),
                "threshold": percent(step["threshold"]),
                "caught": count(caught),
                "missed": count(events - caught),
                "false_alarms": count(flagged - caught),
                "cleared": count(cleared),
                "sensitivity": percent(caught / events),
                "specificity": percent(cleared / (rows - events)),
                "ppv": percent(caught / flagged),
                "npv": percent(cleared / (rows - flagged)),
                "per_event": number(flagged / caught, 1),
                "remark": "This is the model's own threshold." if step["is_threshold"] else "",
            }
        )
    return worded


def usual_step(steps: list[Row]) -> int:
    """The one that is nearest to flagging a tenth."""
    shares = [step["flagged"] / steps[-1]["flagged"] for step in steps[:-1]]
    return min(range(len(shares)), key=lambda step: abs(shares[step] - _USUAL_SHARE), default=0)
