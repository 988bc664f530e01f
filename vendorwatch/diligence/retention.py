"""A vendor's retention rules: those of its profile and its driver, and the user's above both."""

from probes.drivers.abilities import FileStore
from probes.drivers.profile import Retention
from vendorwatch.config.vendor import Vendor


def retention_of(vendor: Vendor) -> Retention:
    driver, own = vendor.driver, vendor.retention
    rules = Retention.model_validate(driver.profile.retention if driver else {})
    changes: dict[str, object] = {}
    if driver and driver.longest_lifetime:
        changes["longest_run"] = driver.longest_lifetime
    if isinstance(driver, FileStore):
        changes["idle_limit"] = driver.idle_lifetime
    if own:
        changes |= {name: getattr(own, name) for name in own.model_fields_set - {"source"}}
    return rules.model_copy(update=changes)


def source_of(vendor: Vendor, rule: str) -> str:
    own = vendor.retention
    return own.source if own and rule in own.model_fields_set else retention_of(vendor).source
