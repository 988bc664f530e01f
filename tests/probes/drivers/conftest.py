import os

import pytest

_VENDORS = ("E2B_", "BL_", "DAYTONA_", "MODAL_", "OPENAI_", "STEEL_", "SPACE_", "KUBECONFIG")


@pytest.fixture(autouse=True, scope="module")
def _no_real_account():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_VENDORS)]:
            patch.delenv(name)
        yield
