"""Intervals and terms in, a statement out. Nothing here reads a clock, a file or a database."""
