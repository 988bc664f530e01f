"""The buying decision: measuring vendors against each other."""
