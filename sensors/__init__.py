"""Dagster sensors."""

import vendorwatch_compat  # noqa: F401
