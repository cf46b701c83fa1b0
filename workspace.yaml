# `dagster dev -w workspace.yaml` loads the project that READMIT_PROJECT names, or else the demo.
load_from:
  - python_module: readmit_dag.definitions
