"""The components that a config chooses and its vendor's page does not have."""

from collections.abc import Iterator

from probes.settings import unknown_name
from vendorwatch.config.vendor import Vendor
from vendorwatch.status.history import History


def unknown_components(settings: Vendor, history: History) -> Iterator[str]:
    """A mistyped one matches no incident, so its contract would be met whatever happened."""
    listed = (each for incident in history.incidents for each in incident.components)
    known = {*history.components, *(name for c in listed for name in (c.id, *c.other_names))}
    chosen = [("status_page", name) for name in settings.status_page.components]
    for key, contract in settings.contracts.items():
        chosen += [(f"contracts.{key}", name) for name in contract.components]
    for place, name in chosen:
        if name.casefold() not in map(str.casefold, known):
            hint = unknown_name("component", name, history.components[:200])
            yield f"{place}.components: {hint if known else 'this feed names none'}"
