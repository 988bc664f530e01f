"""When to ask a vendor, and what the answers mean."""

import vendorwatch_compat  # noqa: F401
