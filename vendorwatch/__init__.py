"""When to ask a vendor, and what the answers mean."""
