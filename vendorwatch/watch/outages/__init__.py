"""From a series' observations to the alerts that it is down, degraded or back."""
