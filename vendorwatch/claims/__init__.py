"""Credit claims, from draft to settled."""
