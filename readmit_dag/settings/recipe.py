"""The candidates that compete to be a study's model, and how its threshold is set."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from readmit_dag.settings.toml_files import Settings

Share = Annotated[float, Field(gt=0, lt=1)]
Outliers = Literal["keep", "missing"]
Imputer = Literal["median", "kmodes"]
Selector = Literal["none", "chi_square", "stepwise", "top_ten", "swarm"]
ModelName = Literal[
    "damip",
    "logistic",
    "spline_logistic",
    "lda",
    "centroid",
    "tree",
    "naive_bayes",
    "svm",
    "xgboost",
    "boosting",
    "forest",
    "patient_forest",
    "network",
]

# These take the table as it is, through the sparse encoder alone.
_SPARSE_MODELS = ("spline_logistic", "boosting")
_CLEANERS = ("tomek", "one_sided")


def _as_samplers(given: Any) -> Any:
    return [name for name in ([given] if isinstance(given, str) else given) if name != "none"]


Balance = Annotated[
    tuple[Literal["tomek", "one_sided", "over", "under", "bootstrap"], ...], BeforeValidator(_as_samplers)
]


class Candidate(Settings):
    """Preprocessing steps and a model, by name; or a vote of other candidates."""

    title: str | None = None
    # Candidates of one group are set side by side in the report.
    group: str | None = None
    # False for one that is only there to be compared with, such as an ablation.
    competes: bool = True
    features: str = "all"
    # Whether it also learns from the study's wider population, where there is one.
    wider: bool = False
    outliers: Outliers = "keep"
    impute: Imputer = "median"
    encode: Literal["wide", "ranked", "compact"] = "wide"
    select: Selector = "none"
    balance: Balance = ()
    model: ModelName | None = None
    parameters: dict[str, bool | int | float | str] = {}
    search: Literal["none", "grid", "random", "bayesian", "stack"] = "none"
    vote: tuple[str, ...] = ()

    @property
    def encoding(self) -> str:
        return "sparse" if self.model in _SPARSE_MODELS else self.encode

    @field_validator("balance")
    @classmethod
    def _cleans_before_it_resamples(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names) > 1 and [name in _CLEANERS for name in names] != [True, False]:
            raise ValueError(
                'name one step, or "tomek" or "one_sided" and then "over", "under" or "bootstrap"'
            )
        return names

    @model_validator(mode="after")
    def _is_a_model_or_a_vote(self) -> Self:
        if bool(self.model) == bool(self.vote):
            raise ValueError("set either model or vote")
        if self.vote and self.model_fields_set - {"title", "group", "competes", "vote", "search"}:
            raise ValueError("a vote has no steps of its own; set them on its members")
        if self.vote and self.search not in ("none", "grid", "stack"):
            raise ValueError('the weights of a vote are equal, or found by search = "grid" or "stack"')
        if self.model and self.search == "stack":
            raise ValueError('search = "stack" learns the weights of a vote; for a model, use "grid"')
        steps = self.impute, self.encode, self.select, self.balance
        if self.encoding == "sparse" and steps != ("median", "wide", "none", ()):
            raise ValueError(
                f"{self.model} prepares its own inputs; leave out impute, encode, select and balance"
            )
        if self.encode == "compact" and self.impute != "median":
            raise ValueError('encode = "compact" fills gaps with medians itself; leave out impute')
        if self.select == "top_ten" and self.model not in ("logistic", "forest", "xgboost"):
            raise ValueError(
                'select = "top_ten" needs a model that ranks features: logistic, forest or xgboost'
            )
        return self

    @model_validator(mode="after")
    def _has_a_swarm_only_for_a_small_rule(self) -> Self:
        steps = self.model, self.encode, self.outliers, self.impute, self.balance
        if self.select == "swarm" and steps != ("damip", "ranked", "keep", "median", ()):
            raise ValueError('select = "swarm" needs model = "damip", encode = "ranked" and no other step')
        if self.model == "damip" and self.wider:
            raise ValueError("DAMIP's limits on error hold for the cohort's rows alone; leave out wider")
        if self.model == "damip" and self.parameters:
            raise ValueError("set DAMIP's parameters under [damip]")
        return self


class Grid(Settings):
    """Every combination of these choices is a candidate. The first of each is the plain one."""

    features: str = "all"
    outliers: Annotated[tuple[Outliers, ...], Field(min_length=1)] = ("keep",)
    select: Annotated[tuple[Selector, ...], Field(min_length=1)] = ("none",)
    impute: Annotated[tuple[Imputer, ...], Field(min_length=1)] = ("median",)
    balance: Annotated[tuple[Balance, ...], Field(min_length=1)] = ((),)
    model: Annotated[tuple[ModelName, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_valid_cells(self) -> Self:
        self.cells("grid")
        return self

    def cells(self, name: str) -> dict[str, Candidate]:
        """Those that depart least from the plain cell come first, so that a few already test every choice."""
        choices = self.model_dump(exclude={"features"})
        cells = [dict(zip(choices, cell, strict=True)) for cell in product(*choices.values())]
        cells.sort(key=lambda cell: sum(cell[key] != values[0] for key, values in choices.items()))

        def cell_name(cell: dict[str, Any]) -> str:
            fence = ["fence"] if cell["outliers"] == "missing" else []
            words = [name, cell["model"], *fence, cell["select"], cell["impute"], *cell["balance"]]
            return "_".join(word for word in words if word != "none")

        return {cell_name(cell): Candidate(group=name, features=self.features, **cell) for cell in cells}


class Threshold(Settings):
    """A sensitivity to reach, a share of rows to flag, or Youden's cut-off. A study has its own default."""

    sensitivity: Share | None = None
    share: Share | None = None
    youden: bool = False

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if sum(map(bool, (self.sensitivity, self.share, self.youden))) > 1:
            raise ValueError("set only one of sensitivity, share and youden")
        return self
