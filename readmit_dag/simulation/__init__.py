"""A simulated hospital whose true risks are known, for the demo and for tests of accuracy."""

from readmit_dag.simulation.clock import AS_OF, TIMEZONE
from readmit_dag.simulation.hospital import DEMO_PATIENTS, simulate

__all__ = ["AS_OF", "DEMO_PATIENTS", "TIMEZONE", "simulate"]
