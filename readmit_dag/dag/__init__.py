"""The graph of steps, and its Dagster assets, checks, job and schedule."""
