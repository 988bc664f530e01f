"""The Dagster code location: definitions, jobs, schedules and instance defaults."""
