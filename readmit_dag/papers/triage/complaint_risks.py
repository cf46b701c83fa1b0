"""The risk that the paper's network gives each complaint."""

import polars as pl

from readmit_dag.estimators import CompactEncoder
from readmit_dag.evaluation.disclosure import cells, lines_to_hide
from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.papers.triage.comparison import NETWORK
from readmit_dag.training.fitted import Fitted

_COMPLAINT = "complaint"
_SCHEMA = {"complaint": pl.String, "risk": pl.Float64}


def complaint_risks(fitted: Fitted) -> pl.DataFrame:
    """Rounded and without counts, the riskiest first. One with few admitted, or few not, is left out."""
    encoders = [
        step for _, step in fitted.models[NETWORK].pipelines[0].steps if isinstance(step, CompactEncoder)
    ]
    if not encoders or _COMPLAINT not in encoders[0].risks_:
        return pl.DataFrame(schema=_SCHEMA)
    risks = dict(zip(encoders[0].levels_[_COMPLAINT], encoders[0].risks_[_COMPLAINT][1:], strict=True))
    counts = (
        fitted.rows["cv"]
        .frame.group_by(_COMPLAINT)
        .agg(rows=pl.len(), events=pl.col("label").sum())
        .sort(_COMPLAINT)
    )
    shown = counts.filter(~lines_to_hide(cells(counts["rows"], counts["events"])))[_COMPLAINT]
    words = Vocabulary(fitted.candidates.study)
    found = [(words.value(_COMPLAINT, name), round(risks[name], 2)) for name in shown if name in risks]
    return pl.DataFrame(found, _SCHEMA, orient="row").sort("risk", descending=True, maintain_order=True)
