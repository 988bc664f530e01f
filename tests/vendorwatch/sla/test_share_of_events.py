from fractions import Fraction

import pytest

from vendorwatch.sla.measures.share_of_events import _chance_of
from vendorwatch.sla.reading import Events


@pytest.mark.parametrize(
    ("total", "bad", "allowed", "chance"),
    [
        (4, 3, Fraction(1, 2), 5 / 16),
        (4, 1, Fraction(0), 0),
        (5_000_000_000, 5_000_010, Fraction(1, 1000), 0.498),  # more than 32 bits hold
    ],
)
def test_the_chance_of_doing_this_badly_at_the_allowed_rate(total, bad, allowed, chance):
    assert _chance_of(Events(total, bad), allowed) == pytest.approx(chance, abs=0.001)
