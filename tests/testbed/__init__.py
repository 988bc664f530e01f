"""Real systems, started on loopback, that the tests run against."""
