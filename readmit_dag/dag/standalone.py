"""The definitions of a Dagster that runs one project and nothing else, as `readmit ui` does."""

from collections.abc import Callable

import dagster as dg

from readmit_dag.dag.build import project_defs
from readmit_dag.dag.names import Names
from readmit_dag.dag.upkeep import upkeep_sensor
from readmit_dag.settings.project import Project


def standalone_defs(project: Project, simulate: Callable[[], object] | None = None) -> dg.Definitions:
    """`simulate` writes the project's files, if they are not there yet, as the first asset of a run."""

    @dg.asset(group_name="demo", description="The simulated hospital's files, written once.")
    def simulated_hospital() -> dg.MaterializeResult:
        assert simulate is not None
        simulate()
        return dg.MaterializeResult()

    return dg.Definitions.merge(
        project_defs(project, Names(), first=[simulated_hospital] if simulate else [], is_running=True),
        # With this executor "Materialize all", like the job, holds the lock from its first op to its end.
        dg.Definitions(sensors=[upkeep_sensor(project)], executor=dg.in_process_executor),
    )
