"""What tests and benchmarks share: real systems on loopback, stand-ins, and whole trials."""
