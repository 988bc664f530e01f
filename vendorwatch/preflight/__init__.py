"""What `vendorwatch check` looks at."""
