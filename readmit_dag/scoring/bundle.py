"""A model with all that scoring a new row needs, and without any patient's row."""

import json
import shutil
from pathlib import Path

from readmit_dag.features.vocabulary import Vocabulary
from readmit_dag.scoring.drivers import drivers, features_read_by
from readmit_dag.scoring.factors import describe_inputs
from readmit_dag.settings.study import Study
from readmit_dag.storage.releases import DESCRIPTION_FILE
from readmit_dag.storage.summaries import SUMMARY_FILE, Summary, read_summary
from readmit_dag.studies.small_rule import SmallRule
from readmit_dag.training.files import OUT_OF_FOLD_FILE, PREDICTIONS_FILE, SIMPLE_RULE_FOLDER
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import IN_COHORT, Rows
from readmit_dag.training.skill import skill_of


def write_bundle(study: Study, saved: Path, training_set: Path, outcome: str, folder: Path) -> Summary:
    """`saved` is the model's folder. Its files are copied, so that damage here stays here."""
    skill = skill_of(saved, study.headline_window)
    for path in (saved / SIMPLE_RULE_FOLDER if skill == "rule" else saved).iterdir():
        if path.is_file() and path.name not in (OUT_OF_FOLD_FILE, PREDICTIONS_FILE, SUMMARY_FILE):
            shutil.copyfile(path, folder / path.name)
    model, training = RiskModel.load(folder), Rows.to_train_on(training_set)
    rows, is_wider = training.frame, bool(features_read_by(model, [IN_COHORT]))
    names = features_read_by(model, rows.columns)
    in_window = rows.filter(rows["window_days"].eq_missing(study.headline_window))
    by_importance = drivers(model, in_window, names, Vocabulary(study))["feature"].to_list()
    rule = SmallRule.load(folder)
    # The form asks for a small rule's factors first, and for the site, whose state it looks up.
    first = [*rule.features, *(["site"] if "site" in rows.columns else [])] if rule else []
    description = {
        "study": study.name,
        "title": study.title,
        "outcome": outcome,
        "model_id": saved.name,
        "is_simulated": read_summary(training_set)["is_simulated"],
        "window_days": study.headline_window,
        "skill": skill,
        "reasons": study.wording.reasons,
        "min_age": study.cohort and study.cohort.min_age,
    } | describe_inputs(
        study,
        rows,
        list(dict.fromkeys([*first, *by_importance, *names])),
        training.wider if is_wider else None,
    )
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description), encoding="utf-8")
    return {"model_id": saved.name, "factors": len(names), "skill": skill}
