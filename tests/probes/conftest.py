import pytest

from probes.deadline import Deadline
from probes.drivers.local import LocalDriver
from probes.settings import Folders


@pytest.fixture
def local(tmp_path):
    """Makes local drivers, or those of a subclass, and ends what they leave running."""
    folders = Folders(tmp_path, tmp_path / "state")
    yield lambda kind=LocalDriver, **settings: kind.model_validate(settings, context=folders)
    driver = LocalDriver.model_validate({}, context=folders)
    for sandbox_id in driver.list_sandboxes(Deadline(20)):
        driver.destroy(sandbox_id, Deadline(20))
