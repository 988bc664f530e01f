"""Programs that run inside a sandbox, on the standard library of Python 3.8 or later."""
