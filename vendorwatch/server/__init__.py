"""What `vendorwatch up` runs."""
