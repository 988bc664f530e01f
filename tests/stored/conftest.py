import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def recorded(project, request):
    """Unpacks the module's `SAMPLE`, a user's folder, and gives what its commands printed then."""
    shutil.unpack_archive(Path(__file__).with_name(request.module.SAMPLE), project.folder)
    project.config = None
    project.set_clock("2026-07-02T00:00:00Z")
    return json.loads((project.folder / "recorded.json").read_text())
