import pytest

from testbed.engine_cases import compare


@pytest.mark.parametrize("seed", range(400))
def test_the_engine_agrees_with_the_naive_one(seed):
    compare(seed)
