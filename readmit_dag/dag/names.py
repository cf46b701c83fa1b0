"""What a project's assets, ops and job are called. A prefix keeps them apart from all others."""

import re
from collections.abc import Sequence

import dagster as dg


class Names:
    def __init__(self, prefix: str | Sequence[str] = ()) -> None:
        self._prefix = [part for part in (prefix.split("/") if isinstance(prefix, str) else prefix) if part]
        self.job, self.resource = self.name("refresh"), self.name("readmit")

    def name(self, plain: str) -> str:
        """Dagster allows only letters, digits and underscores, except in asset keys."""
        return re.sub(r"\W", "_", "_".join([*self._prefix, plain]), flags=re.ASCII)

    def key(self, step_name: str) -> dg.AssetKey:
        return dg.AssetKey([*self._prefix, *step_name.split("/")])

    def outputs_key(self, study: str) -> dg.AssetKey:
        return self.key(f"outputs/{study}")
