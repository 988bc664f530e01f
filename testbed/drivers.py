"""Making a driver as a config would, and holding it to the conformance suite."""

from contextlib import contextmanager

from probes.conformance.suite import conform
from probes.registry import driver_class
from probes.settings import Folders
from testbed.attempts import MemoryJournal


@contextmanager
def configured(folder, settings):
    folders = Folders(folder, folder / "state")
    driver = driver_class(settings["kind"]).model_validate(settings, context=folders)
    try:
        yield driver
    finally:
        if hasattr(driver, "close"):
            driver.close()


def passed_trials(driver):
    findings = list(conform(driver, MemoryJournal()))
    failures = [(each.trial, each.stage, each.fault.cause) for each in findings if each.fault]
    assert not failures, failures
    return " ".join(each.trial for each in findings)
