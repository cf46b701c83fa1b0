"""Times the product beside its baselines. `python -m benchmarks --help` says how."""
