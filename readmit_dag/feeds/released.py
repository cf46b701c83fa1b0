"""The first night after a release of which no profile was kept. Its warehouse still tells what was filled."""

from collections.abc import Iterator
from contextlib import suppress

import duckdb

from readmit_dag.database import open_warehouse
from readmit_dag.feeds.findings import Finding
from readmit_dag.feeds.losses import emptied
from readmit_dag.feeds.profile import Profile
from readmit_dag.settings.project import Project
from readmit_dag.storage.releases import WAREHOUSE_FILE, current_link


def emptied_since_release(project: Project, tonight: Profile) -> Iterator[Finding]:
    """Only a wholly empty column counts, since an earlier version may have read the same files otherwise."""
    warehouse = current_link(project.output) / WAREHOUSE_FILE
    # Without a sound release there is nothing to compare with.
    with suppress(duckdb.Error), open_warehouse(project, warehouse) as database:
        for name in ("patients", "encounters"):
            before = database.row(f"SELECT count(COLUMNS(*)) FROM staged.{name}")
            for column, filled in tonight.tables[name].filled.items():
                if found := emptied(name, column, before.get(column, 0), filled):
                    yield found
