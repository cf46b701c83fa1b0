"""Which code is running: ours, and the libraries that it uses."""

import re
from functools import cache
from importlib import metadata

from readmit_dag.resources import PACKAGE, resource
from readmit_dag.storage.hashing import content_digest, digest


@cache
def code_digest() -> str:
    """A hash of every file that ships with the package."""
    files = {
        f"{root.name}/{path.relative_to(root)}": path
        for root in (PACKAGE, resource("sql"), resource("expectations"))
        for path in root.rglob("[!.]*")
        if "__pycache__" not in path.parts and path.is_file()
    }
    # In a wheel, the other two folders are inside the package. A checkout of the same code must agree.
    names = {name.removeprefix(f"{PACKAGE.name}/"): path for name, path in files.items()}
    return digest([(name, content_digest(names[name])) for name in sorted(names)])


@cache
def library_version(name: str) -> str | None:
    """Read without importing. XGBoost is installed under one of two names."""
    installed = [*metadata.distributions(name=name), *metadata.distributions(name=f"{name}-cpu")]
    return installed[0].version if installed else None


@cache
def software_digest() -> str:
    """Every step hashes all of it, so none can leave out code that it runs."""
    required = (line for line in metadata.requires("readmit-dag") or [] if "extra ==" not in line)
    names = sorted({re.split(r"[^\w-]", line)[0] for line in required})
    return digest(code_digest(), [library_version(name) for name in names])
