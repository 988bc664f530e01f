"""The fee of a window: as written, from a billing export, or from a billing API."""
