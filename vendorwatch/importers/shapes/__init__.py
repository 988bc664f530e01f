"""From a table's rows to evidence: checks, outages, request counts or tickets."""
