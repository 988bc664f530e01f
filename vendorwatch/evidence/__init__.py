"""What was seen: the ledger, its daily roll-ups, validation and the sealed archive."""
