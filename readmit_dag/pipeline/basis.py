"""What a whole run rested on, beyond the extract's rows. While that stands, so do its models and reports."""

from collections.abc import Sequence
from pathlib import Path

from readmit_dag.features.facts import fact_names
from readmit_dag.pipeline.intake import CheckedExtractStep
from readmit_dag.pipeline.step import CachedStep
from readmit_dag.pipeline.training import InServiceStep
from readmit_dag.storage.hashing import digest
from readmit_dag.storage.software import software_digest
from readmit_dag.storage.summaries import Summary


class _FactsStep(CachedStep):
    def __init__(self, checked: CheckedExtractStep) -> None:
        super().__init__(checked.run, "fact_names", [checked])
        self.checked = checked

    def build(self, folder: Path) -> Summary:
        with self.checked.output.connect() as database:
            return {"digest": digest([(fact["name"], fact["is_number"]) for fact in fact_names(database)])}


def basis_of(checked: CheckedExtractStep, serving: Sequence[InServiceStep]) -> dict[str, str]:
    """Of a study and its companions. Each hash is under the words for its having changed."""
    study, definition = serving[0].study, serving[0].newest.training.reviewer.definition
    # The extract decides which facts and census columns are features.
    facts = "facts" in study.features.families and _FactsStep(checked).materialized()
    census = "census" in study.features.tables and checked.staged["census"].summary["columns"]
    return {
        "the software has changed": software_digest(),
        "the settings have changed": digest(study, definition, checked.project.outside_scores),
        "the extract gives other features": digest(facts, census, checked.extract.is_simulated),
        "another model is in service": digest([step.key for step in serving]),
    }
