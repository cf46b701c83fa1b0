"""`build_defs` for a host that declares its definitions in `defs.yaml` files."""

from pathlib import Path

import dagster as dg

from readmit_dag.dag.build import build_defs


class ReadmitComponent(dg.Component, dg.Model, dg.Resolvable):
    """A readmit-dag project. A relative `project` starts from the folder of `defs.yaml`."""

    project: str
    prefix: str | list[str] = ""
    upstream: list[dg.ResolvedAssetKey] = []
    reports_url: str | None = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        folder = context.path / Path(self.project).expanduser()
        return build_defs(folder, self.prefix, self.upstream, self.reports_url)
