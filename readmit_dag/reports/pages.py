"""Renders the templates. Everything put into them is escaped, so an extract's text stays text."""

from base64 import b64encode
from functools import cache
from hashlib import sha256

import jinja2
from markupsafe import Markup

from readmit_dag.evaluation.disclosure import can_show_part, is_small
from readmit_dag.reports import formats
from readmit_dag.resources import PACKAGE, resource


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([resource("reports/templates"), PACKAGE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("number", "percent", "count", "day", "moment", "month", "measured", "p_value", "capital"):
        environment.filters[name] = getattr(formats, name)
    environment.globals.update(can_show_part=can_show_part, is_small=is_small)
    # The pages' policy lets this one script run, by its hash.
    script = resource("reports/templates/slider.js").read_text(encoding="utf-8")
    environment.globals.update(
        slider_script=Markup(script), slider_hash=b64encode(sha256(script.encode()).digest()).decode()
    )
    return environment


def render(template: str, /, **context: object) -> str:
    return _templates().get_template(template).render(context)
