"""A simulated hospital whose true risks are known, for the demo and for tests of accuracy."""

from readmit_dag.simulation.clock import AS_OF, TIMEZONE
from readmit_dag.simulation.hospital import DEMO_PATIENTS, simulate
from readmit_dag.simulation.wards import SICKER_UNIT, WORSE_UNIT

__all__ = ["AS_OF", "DEMO_PATIENTS", "SICKER_UNIT", "TIMEZONE", "WORSE_UNIT", "simulate"]
