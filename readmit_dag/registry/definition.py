"""What a study's settings say of its training rows, in parts that have different consequences.

A part that differs decides nothing alone. It only says which values to compare.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from readmit_dag.settings.databases import DatabaseSource
from readmit_dag.settings.families import families
from readmit_dag.settings.project import Project
from readmit_dag.settings.study import Study
from readmit_dag.sources.extract import Extract
from readmit_dag.storage.hashing import content_digest, digest

_OF_THE_QUESTION = {"kind", "predicted_at", "label", "died"}
_WORDING = {"condition", "without_condition", "treatment", "without_treatment"}
# It differs from every hash, so the next run compares the values.
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Definition:
    """Each part is a hash, apart from the effort and the versions."""

    # What a label means, and when it is predicted.
    question: str
    # Who is in the cohort.
    population: str
    # How the source becomes features.
    inputs: str
    # The declared version of each feature family.
    versions: dict[str, int]
    # The features chosen, the candidates and the threshold.
    method: str
    effort: str

    def with_meaning_of(self, other: "Definition") -> "Definition":
        """With the parts that say what the other's rows mean. How a model was trained stays as it was."""
        return replace(other, method=self.method, effort=self.effort)

    def differences(self, accepted: Sequence["Definition"]) -> set[str]:
        """The parts that none of the accepted definitions has."""
        known = [asdict(each) for each in accepted]
        return {part for part, value in asdict(self).items() if all(each[part] != value for each in known)}

    def raised_families(self, accepted: Sequence["Definition"]) -> set[str]:
        return {
            name
            for name, version in self.versions.items()
            if all(each.versions.get(name) != version for each in accepted)
        }


def unknown_definition(effort: str) -> Definition:
    return Definition(UNKNOWN, UNKNOWN, UNKNOWN, {}, UNKNOWN, effort)


def definition_of(project: Project, study: Study) -> Definition:
    """From the settings alone. Defaults are left out, so a new key in a later version changes nothing."""
    rows = study.table or study.cohort
    assert rows is not None
    # Moving a file changes nothing in it.
    stated = rows.model_dump(exclude_defaults=True, exclude={"path", *_WORDING})
    question = {key: stated.pop(key) for key in sorted(_OF_THE_QUESTION & stated.keys())}
    inputs: list[object]
    if study.table:
        # A change to the wider rows shows in their hash.
        stated.pop("wider", None)
        population, inputs, versions = stated.pop("where", None), [stated], {}
    else:
        source = project.source.model_dump(
            exclude_defaults=True, exclude={"path", "sql", *DatabaseSource.model_fields}
        )
        mappings = [content_digest(path) for path in Extract(project).mapping_files]
        population, inputs = stated, [source, mappings, study.features.model_dump()["encounter_columns"]]
        inputs += [
            {name: each.model_dump(exclude={"title"})}
            for name, each in sorted(study.features.measures.items())
        ]
        versions = {name: families()[name].version for name in study.features.families}
    not_method: dict[str, Any] = dict.fromkeys(
        ["title", "wording", "cohort", "outcome", "table", "mornings", "compare"], True
    )
    not_method["features"] = {"measures"}
    return Definition(
        question=digest(question, study.outcome and study.outcome.model_dump(exclude_defaults=True)),
        population=digest(population),
        inputs=digest(inputs, project.settings.timezone),
        versions=versions,
        method=digest(study.model_dump(exclude_defaults=True, exclude=not_method)),
        effort=project.settings.effort,
    )
