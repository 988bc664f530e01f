"""What several probes do alike."""
