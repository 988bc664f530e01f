"""Scores from evidence, the ranking that they give, and how far it can be trusted."""
