"""A vendor's retention rules: those that ship, those of its driver, and the user's above both."""

from functools import cache
from pathlib import Path

from probes.drivers.abilities import FileStore
from vendorwatch.config.document import Document
from vendorwatch.config.inventory import Retention
from vendorwatch.config.vendor import Vendor


@cache
def _shipped() -> dict[str, Retention]:
    rules = Document(Path(__file__).with_name("retention.yaml")).data
    return {kind: Retention.model_validate(each) for kind, each in rules.items()}


def retention_of(vendor: Vendor) -> Retention:
    driver, own = vendor.driver, vendor.retention
    rules = _shipped().get(driver.kind if driver else "", Retention())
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
