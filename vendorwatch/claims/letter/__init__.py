"""What the vendor reads: the text of a claim, and its PDF."""
