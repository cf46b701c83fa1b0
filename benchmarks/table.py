"""The one table that all jobs print."""

from dataclasses import dataclass

from benchmarks.measure import Measured

_LINE = "  {:34} {:>9} {:>9} {:>8} {:>9} {:>9}  {}"
HEADING = _LINE.format("", "Wall s", "CPU s", "Peak GB", "CPU ratio", "GB ratio", "Against")


def _number(value: float) -> str:
    return f"{value:,.{0 if value >= 1000 else 1 if value >= 10 else 2 if value >= 0.1 else 4}f}"


@dataclass(frozen=True)
class Row:
    name: str
    measured: Measured
    against: "Row | None" = None
    facts: str = ""

    def __str__(self) -> str:
        own, ratios = self.measured, ("", "", "")
        if self.against:
            other = self.against.measured
            ratios = _number(own.cpu / other.cpu), _number(own.gigabytes / other.gigabytes), self.against.name
        line = _LINE.format(self.name, _number(own.wall), _number(own.cpu), f"{own.gigabytes:.2f}", *ratios)
        return "\n      ".join([line.rstrip(), *self.facts.splitlines()])


def skipped(name: str, reason: str) -> str:
    return f"  {name:34} skipped: {reason}"
