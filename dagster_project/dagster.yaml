# Dagster's instance settings. `vendorwatch up` copies them once, to dagster/ in the state folder.
telemetry:
  enabled: false
nux:
  enabled: false

# Keeps the terminal for alerts and errors. The UI still has every event.
python_logs:
  python_log_level: WARNING

# Notices a run whose process has died.
run_monitoring:
  enabled: true
  poll_interval_seconds: 30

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
