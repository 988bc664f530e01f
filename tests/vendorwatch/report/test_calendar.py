import pytest

from vendorwatch.report.calendar import Day, Row
from vendorwatch.util.instants import DAY, HOUR, MINUTE


def day(up=0, down=0):
    return Day(up, down, DAY, 0, 0)


@pytest.mark.parametrize(
    ("days", "shown"),
    [
        ([day(down=4 * HOUR), *[day()] * 28, day(up=MINUTE)], ("4 h", "down; under 1% seen")),
        ([day(down=4 * HOUR), *[day()] * 29], ("4 h", "down; the rest unknown")),
        ([*[day()] * 29, day(up=18 * HOUR, down=6 * HOUR)], ("75%", "3% seen")),
        ([day(down=DAY), *[day(up=DAY)] * 29], ("96.666%", "100% seen")),
    ],
)
def test_a_list_of_outages_is_not_taken_for_all_that_happened(days, shown):
    assert Row("api", ["api"], 0, days).summary(30) == shown
