"""The JSON API."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request

from readmit_dag.nightly.published import PublishedList
from readmit_dag.serving.access import log_access
from readmit_dag.serving.look_up import look_up
from readmit_dag.serving.published import Published
from readmit_dag.serving.schemas import Factor, Inpatient, Listed, Prediction, Question, Study

StudyName = Annotated[str, Path(description="As `/api/studies` gives it.", examples=["readmission_30d"])]


def api(published: Published) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/studies", response_model=list[Study])
    def studies() -> list[dict[str, Any]]:
        """The studies that have a model."""
        shown = ("title", "outcome", "model_id", "trained_at", "auroc", "is_simulated")
        return [
            {"study": name} | {key: found[key] for key in shown}
            for name, found in published.studies().items()
        ]

    @router.get("/studies/{study}/factors", response_model=list[Factor])
    def factors(study: StudyName) -> list[dict[str, Any]]:
        """The model's inputs, the most important first, with their typical values, levels and limits."""
        return [asdict(factor) for factor in published.scorer(study).factors]

    @router.post("/studies/{study}/predict")
    def predict(request: Request, study: StudyName, question: Question) -> Prediction:
        """One patient's risk. An unknown factor or an impossible value gets status 422 and the reason."""
        scorer, values = published.scorer(study), dict(question.factors)
        if episode := look_up(published, study, question.encounter_id or "", question.patient_id or ""):
            log_access(published.project, request, "view", [episode.patient_id])
            # The model of uncoded stays may read fewer factors than the study's own.
            unread = {factor.name for factor in scorer.factors} - episode.values.keys()
            values = episode.values | {name: value for name, value in values.items() if name not in unread}
            scorer = episode.scorer
        return Prediction(
            **scorer.predict(values),
            encounter_id=episode.encounter_id if episode else None,
            is_simulated=scorer.about["is_simulated"],
        )

    def rows_of(request: Request, listed: PublishedList) -> list[dict[str, Any]]:
        log_access(published.project, request, "export", (row["patient_id"] for row in listed.patients))
        return listed.marked_rows()

    @router.get("/studies/{study}/worklist", response_model=list[Listed])
    def worklist(request: Request, study: StudyName) -> list[dict[str, Any]]:
        """The patients whose window is open, highest risk first. Heed `is_stale` and `cautions`."""
        published.require(study)
        return [
            row for each in published.roster().lists if each.study == study for row in rows_of(request, each)
        ]

    @router.get("/studies/{study}/inpatients", response_model=list[Inpatient])
    def inpatients(request: Request, study: StudyName) -> list[dict[str, Any]]:
        """The patients in hospital this morning, highest risk first. Heed `is_stale` and `cautions`."""
        for each in published.roster("inpatients").lists:
            if each.study == study and not each.summary["why_none"]:
                return rows_of(request, each)
        raise HTTPException(404, "No study of that name has a published list of inpatients.")

    return router
