"""What the JSON API takes and gives about studies, lists and risks."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from readmit_dag.serving.guard import MAX_BODY_BYTES


class Question(BaseModel):
    # To measure a text, pydantic has to encode it, and so refuses one that is not Unicode.
    model_config = ConfigDict(
        extra="forbid",
        str_max_length=MAX_BODY_BYTES,
        json_schema_extra={"examples": [{"patient_id": "12345", "factors": {"disposition": "SNF"}}]},
    )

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


class Study(BaseModel):
    study: str = Field(description="Its name, for the other addresses.")
    title: str
    outcome: str = Field(description="What its risks are of, as a sentence.")
    model_id: str = Field(description="The model in service.")
    trained_at: str
    auroc: float | None = Field(description="On the held-out patients.")
    is_simulated: bool


class Factor(BaseModel):
    model_config = ConfigDict(extra="allow")

    name: str = Field(description="Its key in `factors`.")
    title: str
    kind: str = Field(description="`number`, `flag`, `category` or `list`.")
    typical: Any = Field(description="What it is taken to be when it is left out.")
    levels: dict[str, str] = Field(description="The values that the model knows, and their words.")
    low: float | None = Field(description="The least that it can be.")
    high: float | None = Field(description="The most that it can be.")


class _OnList(BaseModel):
    model_config = ConfigDict(extra="allow")

    study: str
    rank: int
    patient_id: str
    encounter_id: str = Field(description="The episode's first record.")
    risk: float = Field(description="From 0 to 1: of the study's outcome, from now on.")
    reasons: str = Field(description="Parted by semicolons.")
    site: str | None
    contact: dict[str, str | None] = Field(description="The project's contact columns.")
    model_id: str
    is_stale: bool = Field(description="Whether the list may be out of date.")
    cautions: str = Field(description="What a reader must know, in sentences.")


class Listed(_OnList):
    risk_at_discharge: float | None = Field(description="Of the outcome in the whole window.")
    is_flagged: bool
    judgement: str | None = Field(description="A small rule's answer, if the study has one.")
    discharged_at: str | None = Field(description="In the project's time zone, as is `scored_at`.")
    discharge_encounter_id: str | None = Field(description="The record that the patient left from.")
    days_left: float | None = Field(description="Of the window.")
    window_days: int | None = Field(description="In a study with several windows, the one that is listed.")
    is_provisional: bool = Field(description="Whether the episode awaits its final codes.")
    scored_at: str


class Inpatient(_OnList):
    morning: str = Field(description="The list's date.")
    stay_day: int = Field(description="Calendar days since admission.")
    admitted_at: str = Field(description="In the project's time zone.")
    unit: str | None
    current_encounter_id: str = Field(description="The open record.")
