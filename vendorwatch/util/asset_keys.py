"""The keys of the Dagster assets, which alerts need too, for their links."""

PREFIX = "vendorwatch"

Key = list[str]

ALERTS: Key = [PREFIX, "alerts"]
ARCHIVE: Key = [PREFIX, "archive"]
REPORT: Key = [PREFIX, "report"]


def canary(vendor: str) -> Key:
    return [PREFIX, vendor, "canary"]


def daily_health(vendor: str) -> Key:
    return [PREFIX, vendor, "daily_health"]


def bench(vendor: str) -> Key:
    return [PREFIX, vendor, "bench"]


def drills(vendor: str) -> Key:
    return [PREFIX, vendor, "drills"]


def status_page(vendor: str) -> Key:
    return [PREFIX, vendor, "status_page"]


def audit(vendor: str) -> Key:
    return [PREFIX, vendor, "audit"]


def compliance(vendor: str, contract: str) -> Key:
    return [PREFIX, vendor, contract, "compliance"]


def claim(vendor: str, contract: str) -> Key:
    return [PREFIX, vendor, contract, "claim"]


def page(key: Key) -> str:
    """The asset's path in the UI."""
    return "/assets/" + "/".join(key)
