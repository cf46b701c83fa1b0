"""A project: a folder with readmit.toml, and the studies that it runs."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from readmit_dag.errors import SettingsError
from readmit_dag.settings.compare import compared_names
from readmit_dag.settings.databases import Export
from readmit_dag.settings.effort import EFFORTS, Effort, EffortName
from readmit_dag.settings.measures import Measure
from readmit_dag.settings.source import Source
from readmit_dag.settings.study import Name, Study
from readmit_dag.settings.study_files import (
    built_in_studies,
    is_optional,
    load_study,
    own_studies,
    packaged_studies,
)
from readmit_dag.settings.toml_files import Settings, read_toml, suggest, validate

SETTINGS_FILE = "readmit.toml"
# It comes first in every page and listing, which all follow the order of a project's studies.
_LEADING_STUDY = "readmission_30d"
_LEAST_MEMORY = 250_000_000
Fraction = Annotated[float, Field(ge=0, le=1)]


def _as_words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


def _as_bytes(size: object) -> int:
    with suppress(ValidationError):
        if (count := TypeAdapter(ByteSize).validate_python(size)) >= _LEAST_MEMORY:
            return count
    raise ValueError(f'expected a size of at least {_LEAST_MEMORY // 10**6} MB, like "4GB".')


class CheckLimits(Settings):
    max_rejected_share: Fraction = 0.02
    max_rejected_rows: NonNegativeInt = 10
    max_shrink: Fraction = 0.2


class Worklist(Settings):
    # Further columns of `patients`, which go to the worklist and nowhere else.
    contact_columns: tuple[str, ...] = ()
    # None: the day's calls are to those who are flagged.
    calls_per_day: Annotated[PositiveInt, Field(strict=True)] | None = None
    # The share of flagged people who are left off the list at random, to show whether calls help.
    hold_back: Annotated[float, Field(ge=0, lt=1, strict=True)] = 0


class Serve(Settings):
    # The header in which a proxy names the user.
    user_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")] | None = None


class _Notifying(Settings):
    notify: Annotated[tuple[str, ...], BeforeValidator(_as_words)] = ()


class ProjectSettings(_Notifying):
    timezone: str = "UTC"
    as_of: date | datetime | None = None
    effort: EffortName = "standard"
    studies: tuple[str, ...] | None = None
    retrain_after_days: PositiveInt = 30
    refresh_after_days: PositiveInt = 7
    nightly_at: time = time(2, 0)
    stale_after_hours: PositiveInt = 48
    keep_releases: PositiveInt = 7
    # None: as many as there are cores.
    workers: Annotated[PositiveInt, Field(strict=True)] | None = None
    # None: 3 GB, or less on a small machine.
    memory_limit: Annotated[int, BeforeValidator(_as_bytes)] | None = None
    scheduler: str | None = None
    worklist: Worklist = Worklist()
    serve: Serve = Serve()
    publish_reports_to: Annotated[str, Field(min_length=1)] | None = None
    group: str | None = None
    source: Source | None = None
    export: Export | None = None
    measures: dict[Name, Measure] = {}
    checks: CheckLimits = CheckLimits()

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            nearest = suggest(name, available_timezones())
            advice = nearest if nearest.endswith("?") else 'Expected a name like "America/New_York".'
            raise ValueError(f'no time zone "{name}". {advice}') from None
        return name

    @field_validator("scheduler")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        found = re.fullmatch(r"(?:tcp|tls)://(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", address)
        if not (found and 0 < int(found[1]) < 2**16):
            raise ValueError(
                'expected a Dask scheduler\'s address, like "tcp://host:8786" or "tls://host:8786".'
            )
        return address


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: ProjectSettings
    studies: dict[str, Study]
    # The facts and columns that a study file names under `[compare]`. No study takes them as inputs.
    outside_scores: tuple[str, ...] = ()

    @property
    def output(self) -> Path:
        return self.folder / "output"

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.settings.effort]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @property
    def source(self) -> Source:
        if self.settings.source is None:
            raise SettingsError(f"{SETTINGS_FILE} has no [source], so there is no extract.")
        return self.settings.source

    @property
    def as_of(self) -> datetime | None:
        """The moment the extract ends. A date means 24:00 on that day."""
        given = self.settings.as_of
        if isinstance(given, datetime):
            return given if given.tzinfo else given.replace(tzinfo=self.zone, fold=1)
        return datetime.combine(given + timedelta(days=1), time(), self.zone) if given else None

    def with_optional(self, names: Iterable[str]) -> "Project":
        """With those of the names that run only when they are named, as `--study` does."""
        added = [name for name in names if is_optional(name) and name not in self.studies]
        own = own_studies(self.folder)
        measures = self.settings.measures
        studies = {
            name: load_study(name, own).with_measures(measures) for name in added if self.settings.source
        }
        return replace(self, studies=self.studies | studies)

    def chosen_studies(self, names: Sequence[str]) -> list[str]:
        """Those that `--study` names, or all."""
        for name in names:
            if name not in self.studies:
                known = self.with_optional(packaged_studies()).studies
                raise SettingsError(f'This project has no study "{name}". {suggest(name, known)}')
        return list(dict.fromkeys(names or self.studies))

    def in_order(self, names: Iterable[str]) -> list[str]:
        """As the project lists its studies, and then any that it no longer has."""
        places = {name: place for place, name in enumerate(self.studies)}
        return sorted(names, key=lambda name: (places.get(name, len(places)), name))

    def in_leading_order(self, names: Iterable[str]) -> list[str]:
        """The first of these studies that lists a patient leads their row. A stay comes before a visit."""

        def is_of_visits(name: str) -> bool:
            cohort = self.studies[name].cohort if name in self.studies else None
            return cohort is None or cohort.kind != "inpatient"

        return sorted(self.in_order(names), key=is_of_visits)

    def limit_polars(self) -> None:
        """Polars sizes its pool of threads when it is imported, so this must come before any step."""
        if self.settings.workers:
            os.environ["POLARS_MAX_THREADS"] = str(self.settings.workers)

    def path(self, written: str) -> Path:
        return self.folder / Path(written).expanduser()


def notify_command(folder: Path) -> tuple[str, ...]:
    """Read on its own, since a mistake in another setting may be what there is to tell."""
    stated = read_toml(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).is_file() else {}
    return validate(_Notifying, {"notify": stated.get("notify", ())}, SETTINGS_FILE).notify


def _refuse_misplaced_keys(stated: dict[str, Any]) -> None:
    """In TOML, a line added at the end of the file belongs to its last section."""
    for section, values in stated.items():
        for key in values if isinstance(values, dict) else ():
            if key in ProjectSettings.model_fields:
                raise SettingsError(f"{SETTINGS_FILE}: move {key} to the top of the file, above [{section}].")


def load_project(folder: Path, **overrides: Any) -> Project:
    folder = folder.resolve()
    if not (folder / SETTINGS_FILE).is_file():
        raise SettingsError(f"There is no {SETTINGS_FILE} in {folder}. `readmit init` writes one.")
    if "?" in str(folder):
        raise SettingsError(f"DuckDB can't write a warehouse under {folder}. Remove the ? from that path.")
    stated = read_toml(folder / SETTINGS_FILE)
    _refuse_misplaced_keys(stated)
    settings = validate(ProjectSettings, stated | overrides, SETTINGS_FILE)
    own = own_studies(folder)
    known, usual = packaged_studies() | own, built_in_studies() | own if settings.source else own
    names = settings.studies if settings.studies is not None else list(usual)
    if not names:
        raise SettingsError(f"{SETTINGS_FILE}: nothing to run. Add a [source], or a study with a [table].")
    for name in names:
        if name not in known:
            raise SettingsError(f'{SETTINGS_FILE}: studies: no study "{name}". {suggest(name, known)}')
    studies = {
        name: load_study(name, own).with_measures(settings.measures)
        for name in sorted(names, key=lambda name: name != _LEADING_STUDY)
    }
    for study in studies.values():
        if not (study.table or settings.source):
            raise SettingsError(f"{SETTINGS_FILE}: the study {study.name} needs a [source].")
    project = Project(folder, settings, studies, compared_names(own.values()))
    if settings.publish_reports_to and project.path(settings.publish_reports_to).resolve().is_relative_to(
        project.output.resolve()
    ):
        raise SettingsError(
            f"{SETTINGS_FILE}: publish_reports_to: name a folder outside output/, which is closed."
        )
    return project
