"""The canary loop, its controls and the reaper."""
