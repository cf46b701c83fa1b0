"""Where the files that ship with the package are."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def resource(name: str) -> Path:
    """`sql/` and `expectations/` are inside the package in a wheel, and beside it in a checkout."""
    is_inside = (PACKAGE / Path(name).parts[0]).exists()
    return (PACKAGE if is_inside else PACKAGE.parent) / name
