"""Renders the templates. Everything put into them is escaped, so an extract's text stays text."""

from datetime import datetime
from functools import cache

import jinja2

from readmit_dag.evaluation.disclosure import can_show_part, is_small, shown
from readmit_dag.resources import resource


def _number(value: float | None, digits: int = 3) -> str:
    return "not estimable" if value is None else f"{value:z.{digits}f}".replace("-", "−")


def _percent(value: float | None, digits: int = 1) -> str:
    return "not estimable" if value is None else f"{value:.{digits}%}"


def _day(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%-d %B %Y}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("reports/templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, percent=_percent, count=shown, day=_day)
    environment.globals.update(can_show_part=can_show_part, is_small=is_small)
    return environment


def render(template: str, /, **context: object) -> str:
    return _templates().get_template(template).render(context)
