"""The Dagster code location: definitions, jobs, schedules and instance defaults."""

import vendorwatch_compat  # noqa: F401
