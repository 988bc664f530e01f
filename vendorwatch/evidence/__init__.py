"""What was seen: observations, their daily roll-ups, and validation."""
