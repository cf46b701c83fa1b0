"""The candidates that compete to be a study's model, and how its threshold is set."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from readmit_dag.settings.toml_files import Settings

Share = Annotated[float, Field(gt=0, lt=1)]


class Candidate(Settings):
    """Preprocessing steps and a model, by name; or a vote of other candidates."""

    title: str | None = None
    features: str = "all"
    outliers: Literal["keep", "missing"] = "keep"
    impute: Literal["median", "kmodes"] = "median"
    balance: Literal["none", "tomek", "one_sided"] = "none"
    model: Literal["logistic", "forest", "xgboost"] | None = None
    search: Literal["none", "grid"] = "none"
    vote: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_a_model_or_a_vote(self) -> Self:
        if bool(self.model) == bool(self.vote):
            raise ValueError("set either model or vote")
        return self


class Threshold(Settings):
    """Youden's cut-off, unless a sensitivity to reach or a share of rows to flag is given."""

    sensitivity: Share | None = None
    share: Share | None = None

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if self.sensitivity and self.share:
            raise ValueError("set sensitivity or share, not both")
        return self
