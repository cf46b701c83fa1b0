"""The `scorer` step: the model in service with all that scoring a new row needs."""

import json
from dataclasses import asdict
from pathlib import Path

from readmit_dag.store.files import share
from readmit_dag.store.step import SUMMARY_FILE, Step, Summary
from readmit_dag.studies.training import (
    MODEL_CODE,
    MODEL_LIBRARIES,
    OUT_OF_FOLD_FILE,
    PREDICTIONS_FILE,
    Model,
)

# The bundle's place in a study's published unit, and the file that describes it.
SCORER_FOLDER, DESCRIPTION_FILE = "scorer", "scorer.json"
# The worklist step adds this to the published bundle: each site's state as the extract ends.
DEPARTMENTS_FILE = "departments.parquet"


class Bundle(Step):
    code, libraries = ("scoring", *MODEL_CODE), MODEL_LIBRARIES

    def __init__(self, model: Model) -> None:
        super().__init__(model.run, f"scorer/{model.study.name}", [model])
        self.model, self.study = model, model.study
        self.description = (
            f"{self.study.title}: the model in service, ready for the worklist, the form and the API."
        )

    def inputs(self) -> object:
        return self.study.title, self.study.wording

    def build(self, folder: Path) -> Summary:
        training, study = self.model.training, self.study
        if not training.has_enough_events:
            return {"status": "too few events"}
        from readmit_dag.scoring.factors import describe
        from readmit_dag.studies.drivers import drivers, features_read_by
        from readmit_dag.studies.risk_model import RiskModel
        from readmit_dag.studies.rows import Rows
        from readmit_dag.studies.small_rule import SmallRule
        from readmit_dag.studies.vocabulary import Vocabulary

        for path in self.model.folder.iterdir():
            if path.is_file() and path.name not in (OUT_OF_FOLD_FILE, PREDICTIONS_FILE, SUMMARY_FILE):
                share(path, folder / path.name)
        model, rows = RiskModel.load(folder), Rows.read(training.folder, "train").frame
        names = features_read_by(model, training.features.names)
        in_window = rows.filter(rows["window_days"].eq_missing(study.headline_window))
        by_importance = drivers(model, in_window, names, Vocabulary(study))["feature"].to_list()
        rule = SmallRule.load(folder)
        # The form asks for a small rule's factors first, and for the site, whose state it looks up.
        first = [
            *(rule.features if rule else []),
            *(["site"] if rule and "site" in training.features.names else []),
        ]
        description = {
            "study": study.name,
            "title": study.title,
            "outcome": training.cohort.summary["outcome"],
            "model_id": self.model.key,
            "is_simulated": training.cohort.summary["is_simulated"],
            "is_prepared": study.table is not None,
            "missing": study.table.missing if study.table else (),
            "window_days": study.headline_window,
            "factors": [
                asdict(describe(study, rows, name))
                for name in dict.fromkeys([*first, *by_importance, *names])
            ],
        }
        (folder / DESCRIPTION_FILE).write_text(json.dumps(description), encoding="utf-8")
        return {"model_id": self.model.key, "factors": len(names)}
