"""Judging a vendor's past by its status page."""
