"""The JSON API."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from readmit_dag.serving.guard import MAX_BODY_BYTES
from readmit_dag.serving.look_up import look_up
from readmit_dag.serving.published import Published


class Question(BaseModel):
    # To measure a text, pydantic has to encode it, and so refuses one that is not Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_BODY_BYTES)

    encounter_id: str | None = Field(None, description="Start from this episode's recorded factors.")
    patient_id: str | None = Field(
        None, description="Start from this patient's episode on the worklist, or else from their latest."
    )
    factors: dict[str, bool | float | str | list[str] | None] = Field(
        {},
        description="By name, spelled as the extract may. One that is left out is the episode's, or else "
        "typical; null means not recorded.",
    )


class Prediction(BaseModel):
    risk: float = Field(description="Calibrated, from 0 to 1.")
    is_flagged: bool = Field(description="Whether the risk is at or above the study's threshold.")
    judgement: str | None = Field(
        None, description="A small rule's answer, if the study has one; it may be reserved."
    )
    reasons: list[str] = Field(description="The clinical facts and uses of care that raise the risk most.")
    rare_values: list[str] = Field(
        description="The values that too few patients had for the model to learn them. Check their spelling."
    )
    encounter_id: str | None = Field(description="The episode that was looked up.")
    assumed_typical: list[str] = Field(description="The factors that were left out.")
    looked_up: dict[str, float | None] = Field(description="The site's latest state, where it was filled in.")
    model_id: str = Field(description="The model in service, or its companion for an uncoded stay.")
    is_simulated: bool = Field(description="Whether the model was trained on simulated data.")


def api(published: Published) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/studies")
    def studies() -> list[dict[str, Any]]:
        """The studies that have a model."""
        shown = ("title", "outcome", "model_id", "trained_at", "auroc", "is_simulated")
        return [
            {"study": name} | {key: found[key] for key in shown}
            for name, found in published.studies().items()
        ]

    @router.get("/studies/{study}/factors")
    def factors(study: str) -> list[dict[str, Any]]:
        """The model's inputs, the most important first, with their typical values, levels and limits."""
        return [asdict(factor) for factor in published.scorer(study).factors]

    @router.post("/studies/{study}/predict")
    def predict(study: str, question: Question) -> Prediction:
        """One patient's risk. An unknown factor or an impossible value gets status 422 and the reason."""
        scorer, values = published.scorer(study), dict(question.factors)
        if episode := look_up(published, study, question.encounter_id or "", question.patient_id or ""):
            # The model of uncoded stays may read fewer factors than the study's own.
            unread = {factor.name for factor in scorer.factors} - episode.values.keys()
            values = episode.values | {name: value for name, value in values.items() if name not in unread}
            scorer = episode.scorer
        return Prediction(
            **scorer.predict(values),
            encounter_id=episode.encounter_id if episode else None,
            is_simulated=scorer.about["is_simulated"],
        )

    return router
