"""What the drivers of remote services share. Each account's SDK runs in a process of its own."""
