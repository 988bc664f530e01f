"""How a vendor is asked: probes, the drivers they use, and the observations they yield."""

import vendorwatch_compat  # noqa: F401
