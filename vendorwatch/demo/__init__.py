"""Two local vendors to try vendorwatch on, one of which really goes down."""
