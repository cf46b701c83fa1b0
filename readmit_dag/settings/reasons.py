"""How a feature is given as a reason for a risk. Each family declares its own, under `[reasons]`."""

from typing import Literal

from readmit_dag.settings.toml_files import Settings


class Reason(Settings):
    """`says` may have {value}, {title}, {duration}, and a word in both numbers, such as {stay|stays}."""

    # For a category, the words may be given by value. No other value is then a reason.
    says: str | dict[str, str] = "{title}: {value}"
    at_zero: str | None = None
    # Features of one topic are one reason. It quotes the first, as declared, that has something to say.
    topic: str | None = None
    # What it adds to the words of an earlier feature of its topic.
    adds: str | None = None
    # On which side of the typical value a number is a reason. For a flag, "more" is yes.
    when: Literal["more", "less", "either"] = "more"
    # The values that are no reason. In a measure, they are an adult's normal range.
    normal: tuple[float, float] | None = None
    # The hours in one unit of a {duration}.
    hours: float = 1
    # Whether its values are codes, each of which is a topic, or part of the one that has it in `codes`.
    is_code: bool = False
    # The diagnosis categories that belong to its topic, as patterns.
    codes: tuple[str, ...] = ()
    # It comes after all other reasons, as does a score, which only sums them up.
    is_last_resort: bool = False
    # The measure whose result it is. Only `<measure>` in a column's name sets it.
    measure: str | None = None


# False is never a reason.
Declared = Reason | Literal[False]


class Result(Settings):
    """A measure, in every column that holds one of its results."""

    unit: str = ""
    topic: str | None = None
    normal: tuple[float, float] | None = None
