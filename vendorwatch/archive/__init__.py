"""The sealed copy of the ledger: writing it, pruning by it and restoring from it."""
