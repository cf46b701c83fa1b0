"""A study's companions, which ask its question at other moments. Each is trained and kept like any study."""

from typing import Any

from readmit_dag.settings.families import families
from readmit_dag.settings.project import Project
from readmit_dag.settings.recipe import Candidate
from readmit_dag.settings.study import Features, Study

# No study's own name has it.
_SEPARATOR = "-"
# Few, so that a companion costs little. A stay has several rows, so a leaf must weigh more.
_CANDIDATES = {
    "rule": Candidate(title="Simple rule", features="rule", model="logistic"),
    "logistic": Candidate(model="logistic", search="grid"),
    "xgboost": Candidate(model="xgboost", parameters={"min_child_weight": 30, "reg_lambda": 100}),
}


class Mornings(Study):
    """Each morning of a stay, with what was known by then."""

    role = "mornings"


class Uncoded(Study):
    """At discharge, without the stay's final codes."""

    role = "uncoded"


def _derived(kind: type[Study], study: Study, about: str, **own: Any) -> Study:
    inherited = {key: getattr(study, key) for key in ("wording", "seed", "cohort", "threshold", "max_folds")}
    name, title = f"{study.name}{_SEPARATOR}{kind.role}", f"{study.title}, {about}"
    return kind.model_construct(name=name, title=title, candidates=_CANDIDATES, **inherited, **own)


def _in_headline_window(study: Study, days: object) -> object:
    assert study.outcome is not None
    return study.outcome.model_copy(update={"days": days}) if study.windows else study.outcome


def _known_in_a_stay(features: Features) -> Features:
    known = {name for name, each in families().items() if each.is_known_at_triage or each.is_known_in_a_stay}
    return features.model_copy(
        update={
            # `visit` has the day of the stay.
            "families": tuple(dict.fromkeys(name for name in (*features.families, "visit") if name in known)),
            "encounter_columns": {
                name: column for name, column in features.encounter_columns.items() if column.known == "start"
            },
            "continuous": (),
            "checkpoints": (),
        }
    )


def mornings_of(study: Study) -> Study:
    return _derived(
        Mornings,
        study,
        "each morning",
        outcome=_in_headline_window(study, study.headline_window),
        features=_known_in_a_stay(study.features),
        feature_sets={"rule": ("inpatient_stays_365d",)},
    )


def uncoded_of(study: Study) -> Study:
    return _derived(
        Uncoded,
        study,
        "before coding",
        outcome=_in_headline_window(study, (study.headline_window,)),
        features=study.features,
        feature_sets={"rule": study.feature_sets.get("rule", ())},
    )


def companions_of(project: Project, study: Study) -> list[Study]:
    """Shifted dates give no worklist, so no stay awaits its codes."""
    has_worklist = study.is_of_discharges and not project.source.is_shifted
    return ([mornings_of(study)] if study.mornings else []) + ([uncoded_of(study)] if has_worklist else [])


def with_companions(project: Project) -> dict[str, Study]:
    """By name, all that has models: each study, followed by its companions."""
    studies = project.studies.values()
    return {each.name: each for study in studies for each in (study, *companions_of(project, study))}


def owner_of(name: str) -> str:
    """The study that a name is of, or is of a companion of."""
    return name.partition(_SEPARATOR)[0]
