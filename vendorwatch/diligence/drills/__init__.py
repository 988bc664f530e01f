"""Failure drills: an agent runs on a vendor while something really goes wrong."""
