"""Figures as a reader sees them."""

from datetime import date, datetime

from readmit_dag.evaluation.disclosure import shown

_NONE = "not estimable"


def number(value: float | None, digits: int = 3) -> str:
    return _NONE if value is None else f"{value:z.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 1) -> str:
    return _NONE if value is None else f"{value:z.{digits}%}".replace("-", "−")


def count(value: int | str) -> str:
    """A count that is hidden already is a word."""
    return value if isinstance(value, str) else shown(value)


def measured(value: float) -> str:
    """About three significant digits, whatever the unit."""
    rounded = f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
    return rounded.replace("-", "−", value < 0)


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, 3 if value < 0.1 else 2)


def day(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%-d %B %Y}"


def moment(at: str) -> str:
    return f"{day(at)} at {datetime.fromisoformat(at):%H:%M}"


def month(first_day: date) -> str:
    return f"{first_day:%B %Y}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
