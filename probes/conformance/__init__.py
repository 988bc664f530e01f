"""One suite that holds any driver to the contract that the probes rely on."""
