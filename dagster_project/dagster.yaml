# Dagster's instance settings. `vendorwatch up` copies them once, to dagster/ in the state folder.
telemetry:
  enabled: false
nux:
  enabled: false

# Keeps the terminal for alerts and errors. The UI still has every event.
python_logs:
  python_log_level: WARNING

# A watch run ends only when its successor has started, so a limit on all runs could make each
# wait for the other.
concurrency:
  runs:
    max_concurrent_runs: -1
    tag_concurrency_limits: [{key: dagster/backfill, limit: 2}]

# Ends a run that never starts, or that outlasts its time limit.
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  max_runtime_seconds: 86400  # for one that went down with the machine

# What a vendor's SDK prints is not scrubbed of secrets, so it stays out of the UI.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  schedule:
    purge_after_days: 7
  sensor:
    purge_after_days:
      skipped: 1
      success: 7
      failure: 30
