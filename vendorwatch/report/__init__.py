"""Pictures and pages for people, and metrics for Prometheus."""
