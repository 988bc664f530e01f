"""Dagster assets, checks, partitions and resources."""
