"""Drivers: one per way of reaching a vendor's sandboxes."""
