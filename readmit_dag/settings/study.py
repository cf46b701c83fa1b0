"""A study: its rows, its label, its features and its candidates."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from readmit_dag.settings.cohort import Cohort, Outcome
from readmit_dag.settings.compare import Compare
from readmit_dag.settings.damip import Damip
from readmit_dag.settings.families import FamilyName, families
from readmit_dag.settings.measures import Measure
from readmit_dag.settings.papers import AnalysisName
from readmit_dag.settings.recipe import Candidate, Grid, Threshold
from readmit_dag.settings.source import Spelling
from readmit_dag.settings.subgroups import Subgroup
from readmit_dag.settings.toml_files import Settings, suggest

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class FurtherColumn(Settings):
    """A column of `encounters` beyond the standard ones, and when its value becomes known."""

    known: Literal["start", "end"]
    type: Literal["category", "number"] = "category"


class Features(Settings):
    families: Annotated[tuple[FamilyName, ...], Field(min_length=1)] = (
        "demographics",
        "visit",
        "earlier_use",
    )
    patient_columns: tuple[Literal["marital_status", "race", "ethnicity"], ...] = ()
    encounter_columns: dict[Name, FurtherColumn] = {}
    keep: tuple[str, ...] = ()
    continuous: tuple[str, ...] = ()
    checkpoints: tuple[PositiveInt, ...] = ()
    # Features that no candidate reads unless its set names them.
    only_in_rule: tuple[str, ...] = ()
    # The project's own, which `Study.with_measures` brings.
    measures: dict[Name, Measure] = {}

    @field_validator("measures", mode="before")
    @classmethod
    def _leaves_measures_to_the_project(cls, _: object) -> object:
        raise ValueError("declare them in readmit.toml, where they hold for every study")

    @property
    def tables(self) -> set[str]:
        """The staged tables that the families read, beyond those of every cohort."""
        return {table for name in self.families for table in families()[name].tables}


class PreparedTable(Spelling):
    """One ready-made row per visit, in place of an extract."""

    path: str
    label: str
    id: str | None = None
    # False says that each row is another patient's.
    patient: str | Literal[False] | None = None
    time: str | None = None
    died: str | None = None
    # The name that the extended study has for a feature, with the table's own.
    columns: dict[Name, str] = {}
    where: str | None = None
    # Which of the rows that `where` leaves out may still be learned from.
    wider: str | None = None
    missing: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _picks_columns_one_way(self) -> Self:
        if self.features and self.ignore:
            raise ValueError("set features or ignore, not both")
        return self


class Wording(Settings):
    """What reports call things. None of it changes a model."""

    rows: str | None = None
    events: str | None = None
    outcome: str | None = None
    where: str | None = None
    note: str | None = None
    features: dict[str, str] = {}
    values: dict[str, dict[str, str]] = {}
    # By feature, or a pattern of features: its words as a reason, or false if it is never one.
    reasons: dict[str, Annotated[str, Field(min_length=1)] | Literal[False]] = {}


class Study(Settings):
    # Only the companions in `settings/companions.py` have one.
    role: ClassVar[Literal["mornings", "uncoded"] | None] = None

    name: Name
    title: str
    wording: Wording = Wording()
    seed: NonNegativeInt = 0
    # Whether it also scores everyone in hospital each morning.
    mornings: bool = False
    # False keeps every candidate to the cohort's own rows.
    wider: bool = True
    cohort: Cohort | None = None
    outcome: Outcome | None = None
    table: PreparedTable | None = None
    features: Features = Features()
    feature_sets: dict[Name, tuple[str, ...]] = {}
    candidates: dict[Name, Candidate]
    grids: dict[Name, Grid] = {}
    analyses: tuple[AnalysisName, ...] = ()
    max_folds: Annotated[int, Field(ge=2)] | None = None
    subgroups: dict[Name, Subgroup] = {}
    threshold: Threshold = Threshold()
    damip: Damip = Damip()
    compare: Compare | None = None
    # The feature sets that a user wrote, in which a name that matches no feature is a mistake.
    own_sets: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_rows_and_a_label(self) -> Self:
        if self.table:
            return self
        if not (self.cohort and self.outcome):
            raise ValueError('a study needs extends = "<study>", or [cohort] and [outcome], or [table]')
        if self.outcome.admitted and self.cohort.predicted_at == "end":
            raise ValueError('admission is known at the end; set predicted_at = "triage" under [cohort]')
        if self.windows and "subgroups" in self.analyses:
            raise ValueError('analyses: "subgroups" needs one window; set days to one number')
        if self.cohort.predicted_at == "triage":
            columns = self.features.encounter_columns
            late = [name for name, column in columns.items() if column.known == "end"]
            late += [name for name in self.features.families if not families()[name].is_known_at_triage]
            if late:
                raise ValueError(f"features: {', '.join(late)} is not known yet at triage")
        return self

    @model_validator(mode="after")
    def _has_stays_for_its_mornings(self) -> Self:
        if self.mornings and not self.is_of_discharges:
            raise ValueError(
                "mornings: only a study of inpatient stays at discharge has them; set it to false"
            )
        return self

    @model_validator(mode="after")
    def _can_know_its_outside_score(self) -> Self:
        compare = self.compare
        if compare and compare.fact and self.table:
            raise ValueError("compare.fact: a prepared table has no facts; name its column with column")
        is_at_triage = self.cohort is not None and self.cohort.predicted_at == "triage"
        if compare and compare.column and compare.known == "end" and is_at_triage:
            raise ValueError(
                'compare.column: it counts as known at the end. If it is known at triage, set known = "start"'
            )
        return self

    @model_validator(mode="after")
    def _candidates_name_what_exists(self) -> Self:
        models = [name for name, candidate in self.candidates.items() if candidate.model]
        sets = ["all", *self.feature_sets]
        users: dict[str, Candidate | Grid] = {
            f"candidates.{name}": one for name, one in self.candidates.items()
        }
        for key, user in (users | {f"grids.{name}": grid for name, grid in self.grids.items()}).items():
            if user.features not in sets:
                raise ValueError(
                    f'{key}.features: no feature set "{user.features}". {suggest(user.features, sets)}'
                )
        for name, candidate in self.candidates.items():
            for member in candidate.vote:
                if member not in models:
                    raise ValueError(
                        f'candidates.{name}.vote: no model "{member}". {suggest(member, models)}'
                    )
        return self

    @model_validator(mode="after")
    def _has_one_window_for_a_small_rule(self) -> Self:
        if self.windows and any(candidate.select == "swarm" for candidate in self.candidates.values()):
            raise ValueError("the swarm's rule answers for one window; set outcome.days to a single number")
        return self

    def with_lace(self) -> Self:
        """LACE is the simple rule of any study of discharges, unless its author has named another."""
        features = self.features
        if not self.is_of_discharges or "rule" in self.own_sets:
            return self
        if "lace" not in (*features.families, *features.encounter_columns):
            # The other candidates keep to the features that the study chose.
            added = {"families": (*features.families, "lace"), "only_in_rule": ("lace",)}
            features = features.model_copy(update=added)
        return self.model_copy(
            update={"features": features, "feature_sets": self.feature_sets | {"rule": ("lace",)}}
        )

    def with_measures(self, measures: dict[str, Measure]) -> Self:
        if "measurements" not in self.features.families:
            return self
        return self.model_copy(update={"features": self.features.model_copy(update={"measures": measures})})

    @property
    def is_of_discharges(self) -> bool:
        """Whether it predicts at the end of an inpatient stay."""
        return self.cohort is not None and (self.cohort.kind, self.cohort.predicted_at) == (
            "inpatient",
            "end",
        )

    @property
    def threshold_aim(self) -> Threshold:
        """A care team can call about a tenth of those who leave. Youden's index would flag a third."""
        if self.threshold != Threshold():
            return self.threshold
        is_at_discharge = self.cohort is not None and self.cohort.predicted_at == "end"
        return Threshold(share=0.1) if is_at_discharge else Threshold(youden=True)

    @property
    def has_hospital_deaths(self) -> bool:
        """Whether its rows say who died in the stay that followed, which a complaint's risk counts."""
        return bool(self.table.died if self.table else self.outcome and self.outcome.admitted)

    @property
    def windows(self) -> tuple[int, ...]:
        return self.outcome.windows if self.outcome else ()

    @property
    def checkpoints(self) -> list[int]:
        """The days after discharge on which risk is predicted. Only a study with windows has any but 0."""
        return sorted({0, *(day for day in self.features.checkpoints if day < max(self.windows, default=0))})

    @property
    def has_no_ids(self) -> bool:
        """Its rows go by their number, which is no identity from one file to the next."""
        return bool(self.table and not self.table.id)

    @property
    def headline_window(self) -> int | None:
        """The window that summaries speak of, in a study that has several."""
        return self.outcome.headline_days if self.outcome and self.windows else None
