"""Evidence from other monitors' files."""
