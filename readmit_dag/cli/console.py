"""What a run prints: progress to standard error, results to standard output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

# Names come from users, so nothing is read as markup.
_errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


def log(text: str) -> None:
    _errors.print(text, style="dim")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows what is being done, on a terminal, beside the time so far."""
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=_errors, transient=True, disable=not _errors.is_terminal) as bar:
        task = bar.add_task("starting")
        yield lambda doing: bar.update(task, description=doing)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Whole numbers are set to the right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, header in enumerate(headers):
        is_number = any(isinstance(row[position], int) for row in rows)
        table.add_column(
            header, justify="right" if is_number else "left", overflow="fold", no_wrap=position == 0
        )
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a log file has no edge to wrap at
    console.print(table)
