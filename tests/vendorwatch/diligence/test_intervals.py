import pytest

from vendorwatch.diligence.intervals import chance_if_alike, frequency, proportion


def test_no_failure_still_leaves_room_for_some():
    assert proportion(0, 100, 0.999) == pytest.approx((0, 0, 1 - 0.0005 ** (1 / 100)))


def test_no_death_in_1000_hours_bounds_the_rate():
    assert frequency(0, 1000, 0.95) == pytest.approx((0, 0, 3.689 / 1000), rel=1e-3)


def test_the_interval_for_ten_deaths():
    assert frequency(10, 2, 0.95) == pytest.approx((5, 4.795 / 2, 18.39 / 2), rel=1e-3)


def test_three_of_four_against_one_of_four_is_chance():
    assert chance_if_alike((3, 4), (1, 4)) == pytest.approx(34 / 70)
