"""Reading and checking vendorwatch.yaml."""
