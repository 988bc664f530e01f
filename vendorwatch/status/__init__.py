"""What a vendor's own status page admits."""
