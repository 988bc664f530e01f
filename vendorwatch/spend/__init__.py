"""What the canaries cost, and the cap that stops a runaway."""
