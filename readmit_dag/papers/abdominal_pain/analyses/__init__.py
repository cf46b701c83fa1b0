"""Each module has a function of its own name, which a study can list under `analyses`."""
