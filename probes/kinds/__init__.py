"""The kinds of probe, each in a file or folder of its own."""
