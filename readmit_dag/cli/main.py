"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Annotated, Literal

import typer

from readmit_dag.cli.demo import DEMO_FOLDER, ensure_demo, simulate_project
from readmit_dag.errors import SettingsError, safe_message
from readmit_dag.settings.effort import EffortName
from readmit_dag.settings.formats import Format

app = typer.Typer(
    help="Predict who comes back: from an EHR extract to checked cohorts, calibrated models and reports.",
    no_args_is_help=True,
    add_completion=False,
    # A rich traceback would print local variables, which hold patient data.
    pretty_exceptions_enable=False,
)

ProjectFolder = Annotated[
    Path, typer.Argument(metavar="[DIR]", help="The project: a folder with readmit.toml.")
]


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"readmit-dag {metadata.version('readmit-dag')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # Imports make millions of objects that live to the end, and Python would keep searching them.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        typer.echo(safe_message(error), err=True)
        raise typer.Exit(2 if isinstance(error, SettingsError) else 1) from None


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = DEMO_FOLDER,
) -> None:
    """Simulate a hospital, run every study on it, and print the report's path."""
    from readmit_dag.cli.console import progress
    from readmit_dag.cli.running import run_project

    with _plain_errors():
        with progress() as show:
            ensure_demo(folder, show)
        run_project(folder)


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    patients: Annotated[int, typer.Option(min=1, help="How many patients.")],
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    noise: Annotated[bool, typer.Option("--noise", help="Make outcomes independent of every fact.")] = False,
    noise_after_discharge: Annotated[
        bool,
        typer.Option("--noise-after-discharge", help="Let the days after a stay say nothing of its outcome."),
    ] = False,
    equal_care: Annotated[bool, typer.Option("--equal-care", help="Let no unit give worse care.")] = False,
) -> None:
    """Write a project with a simulated hospital's extract."""
    from readmit_dag.cli.console import progress

    with _plain_errors(), progress() as show:
        rows = simulate_project(
            folder, patients, seed, not noise, show, not noise_after_discharge, equal_care
        )
    typer.echo(f"Simulated {', '.join(f'{count:,} {table}' for table, count in rows.items())}.")
    typer.echo(f"Next: readmit run {folder}")


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new project's folder.")],
    source: Annotated[Path | None, typer.Option(metavar="PATH", help="The folder of exported files.")] = None,
    url_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or the environment variable with a database's URL.")
    ] = None,
    schema: Annotated[str | None, typer.Option(metavar="NAME", help="The database's schema.")] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Look only at these tables. Repeatable.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="In place of the one that it recognises.")] = None,
) -> None:
    """Look at an extract, and write a commented readmit.toml for it."""
    from readmit_dag.cli.starting import init_project

    with _plain_errors():
        database = {key: value for key, value in {"url_env": url_env, "schema": schema}.items() if value}
        init_project(folder, source, format, database, table or [])


@app.command()
def check(folder: ProjectFolder = Path()) -> None:
    """Stage and validate the extract, and publish it to output/preview."""
    from readmit_dag.cli.running import check_project

    with _plain_errors():
        check_project(folder)


@app.command()
def run(
    folder: ProjectFolder = Path(),
    study: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this study. Repeatable.")
    ] = None,
    until: Annotated[
        Literal["cohorts", "features"] | None, typer.Option(help="Stop there, and publish to output/preview.")
    ] = None,
    effort: Annotated[EffortName | None, typer.Option(help="In place of the project's effort.")] = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train new models even if none is due.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Take as intended a change in the extract that stops or warns.")
    ] = False,
) -> None:
    """Bring the studies up to date, and publish them to output/current."""
    from readmit_dag.cli.running import run_project

    with _plain_errors():
        run_project(folder, study or [], until, effort, retrain, accept)


@app.command()
def night(folder: ProjectFolder = Path()) -> None:
    """Take in what is new, and publish the lists and monitoring. It does a whole run when one is due."""
    from readmit_dag.cli.running import run_project

    with _plain_errors():
        run_project(folder, is_night=True)


@app.command()
def validate(
    models: Annotated[Path, typer.Argument(metavar="MODELS", help="The project whose models are judged.")],
    folder: ProjectFolder = Path(),
    study: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this study. Repeatable.")
    ] = None,
) -> None:
    """Judge another project's models on this one's data, without refitting, into output/validation."""
    from readmit_dag.cli.validating import validate_models

    with _plain_errors():
        validate_models(models, folder, study or [])


@app.command()
def explain(
    encounter: Annotated[str, typer.Argument(metavar="ENCOUNTER", help="An encounter's id.")],
    folder: ProjectFolder = Path(),
) -> None:
    """Say why an encounter is in or out of each cohort, with its label and its risk."""
    from readmit_dag.cli.explaining import explain_encounter

    with _plain_errors():
        typer.echo("\n".join(explain_encounter(encounter, folder)))


@app.command()
def ui(
    folder: ProjectFolder = Path(),
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 3000,
) -> None:
    """Start Dagster's UI, and its daemon, which runs the nightly schedule."""
    from readmit_dag.cli.running import start_ui

    with _plain_errors():
        start_ui(folder, port)


@app.command()
def models(
    folder: ProjectFolder = Path(),
    study: Annotated[str | None, typer.Option(metavar="NAME", help="Only this study.")] = None,
    pin: Annotated[str | None, typer.Option(metavar="MODEL", help="Keep this model in service.")] = None,
    back: Annotated[bool, typer.Option("--back", help="Pin the model that was in service before.")] = False,
    unpin: Annotated[bool, typer.Option("--unpin", help="Let the newest model take over again.")] = False,
    renamed_from: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give the study the history of its former name.")
    ] = None,
    set_damaged_aside: Annotated[
        bool, typer.Option("--set-damaged-aside", help="Go on without the damaged files in output/state.")
    ] = False,
) -> None:
    """List the models, or choose which is in service."""
    from readmit_dag.cli.models import manage_models

    with _plain_errors():
        manage_models(folder, study, pin, back, unpin, renamed_from, set_damaged_aside)


@app.command()
def backup(
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="A folder that is not there yet.")],
    folder: ProjectFolder = Path(),
) -> None:
    """Copy output/state, which has the models, scores and calls. The server can go on meanwhile."""
    from readmit_dag.cli.models import back_up_state

    with _plain_errors():
        back_up_state(folder, target)


@app.command()
def score(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A row per patient, a column per factor.")],
    study: Annotated[str, typer.Option(metavar="NAME", help="The study whose model scores.")],
    folder: ProjectFolder = Path(),
) -> None:
    """Score a file's rows with the model in service, and print them as CSV."""
    from readmit_dag.cli.scoring import score_file

    with _plain_errors():
        score_file(file, folder, study)


@app.command()
def serve(
    folder: ProjectFolder = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 picks a free one.")] = 8000,
) -> None:
    """Serve the care team's lists, the reports, the prediction form and the JSON API."""
    from readmit_dag.cli.scoring import serve_project

    with _plain_errors():
        serve_project(folder, port)
