import pytest

from testbed.soak.launch import soak
from testbed.soak.schedule import kinds_for


@pytest.mark.alone
@pytest.mark.timeout(600)
def test_one_fault_of_each_kind_loses_doubles_and_leaks_nothing(tmp_path):
    for database, result in soak(tmp_path, 30, seed=1, pace=1, dagster=False).items():
        assert {name: found for name, found in result["violations"].items() if found} == {}
        assert set(result["faults"]) == set(kinds_for(database, dagster=False))
        assert all(
            result["figures"][each] for each in ("claims filed", "outages told", "handovers")
        )
