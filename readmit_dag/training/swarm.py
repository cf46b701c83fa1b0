"""DAMIP and its swarm, as a study sets them up."""

from readmit_dag.errors import ReadmitError
from readmit_dag.estimators import DamipClassifier, SwarmSelector
from readmit_dag.settings.damip import Damip
from readmit_dag.settings.effort import SwarmBudget
from readmit_dag.settings.study import Study
from readmit_dag.settings.toml_files import suggest
from readmit_dag.training.rows import Rows


def classifier(settings: Damip) -> DamipClassifier:
    return DamipClassifier(
        alpha=settings.alpha,
        solver="program" if settings.solver == "program" else "auto",
        max_program_rows=settings.max_program_rows,
        time_limit=settings.time_limit,
    )


def selector(settings: Damip, budget: SwarmBudget, seed: int) -> SwarmSelector:
    """The search always scans. Only the rule on the chosen factors goes to the study's solver."""
    return SwarmSelector(
        DamipClassifier(alpha=settings.alpha),
        max_features=settings.max_factors,
        n_restarts=budget.restarts,
        n_iterations=budget.iterations,
        n_folds=budget.folds,
        inertia=settings.inertia,
        own_pull=settings.own_pull,
        neighbour_pull=settings.neighbour_pull,
        min_accuracy=settings.min_accuracy,
        n_reported=10,
        random_state=seed,
    )


def refuse_unfit_settings(study: Study, rows: Rows) -> None:
    """Before any search, which may take hours."""
    settings, where, count = study.damip, f"{study.name}.toml: damip", len(rows.labels)
    if not any(candidate.model == "damip" for candidate in study.candidates.values()):
        return
    if settings.solver == "program" and count > settings.max_program_rows:
        raise ReadmitError(
            f"{where}.solver: the program takes at most {settings.max_program_rows:,} rows, and there are "
            f'{count:,} to train on. Use solver = "scan", which finds the same optimum at any size, '
            "or raise max_program_rows and time_limit."
        )
    for key in sorted(settings.model_fields_set & {"site", "acuity"}):
        if (name := getattr(settings, key)) not in rows.inputs.columns:
            raise ReadmitError(f'{where}.{key}: no feature "{name}". {suggest(name, rows.inputs.columns)}')
