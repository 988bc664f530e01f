"""Workloads for choosing between vendors. They measure; they are never evidence for a claim."""
