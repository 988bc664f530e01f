"""Running the workloads on each vendor, and setting the results side by side."""
