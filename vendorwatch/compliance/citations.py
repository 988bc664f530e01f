"""Which series a vendor's contracts cite, and so which are held against it."""

from collections.abc import Iterable

from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.deployment import Deployment


def cited_series(deployment: Deployment, vendor: str) -> set[str]:
    """Under their present names."""
    contracts, names = deployment.config.vendor(vendor).contracts, deployment.series_names[vendor]
    return {names.current(name) for each in contracts.values() for name in each.evidence}


def held_against(deployment: Deployment, vendor: str, series: Iterable[str]) -> set[str]:
    """Of our own evidence. A tunnel may be the user's proxy, so it counts only if it is cited."""
    probes = deployment.config.vendor(vendor).probes
    tunnels = {name for name, probe in probes.items() if probe.is_tunnel}
    return set(series) - (tunnels - cited_series(deployment, vendor)) - {STATUS_PAGE}
