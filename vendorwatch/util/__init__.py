"""Errors, time, files and formatting. Nothing here knows of vendors or contracts."""
