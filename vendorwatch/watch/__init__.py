"""The canary loop, its controls and the reaper, and the present state that they show."""
