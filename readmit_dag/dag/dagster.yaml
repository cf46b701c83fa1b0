# Only this file, and no environment variable, stops the UI from loading a remote telemetry script.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
retention:
  schedule:
    purge_after_days: 60
  sensor:
    purge_after_days: 2
retention:
  schedule:
    purge_after_days: 60
  sensor:
    purge_after_days: 2
# Libraries' own output is not kept, since it could quote rows.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
