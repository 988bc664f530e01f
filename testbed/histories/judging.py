"""The promises, checked against the truth and the vendor's mailbox alone."""

from collections import Counter
from datetime import timedelta
from decimal import Decimal

from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.windows import month_start
from vendorwatch.util.instants import date_of, midnight


def no_false_minute(world):
    for letter in world.letters:
        is_false = letter.is_unattended and letter.outages - world.outages
        assert not is_false, f"{letter.id} claims {is_false}, when the vendor was up"


def no_minute_twice(world):
    asked = Spans()
    for number, letter in enumerate(world.letters):
        deducted = (each.outages for each in world.letters[:number] if each.id in letter.adds_to)
        new = letter.outages - Spans.union(deducted)
        assert not new & asked, f"{letter.id} asks again for {new & asked}"
        ids = [each.id for each in world.letters[:number] if each.outages & letter.outages]
        assert letter.id not in ids, f"{letter.id} was sent twice"
        asked |= new


def all_that_was_earned_left_in_time(world):
    asked = Counter()
    for letter in world.letters:
        assert letter.is_unattended
        asked[letter.window] += Decimal(letter.percent)
    earned = Counter()
    for first in {month_start(date_of(edge)) for span in world.outages for edge in span}:
        month = Span(midnight(first), midnight(month_start(first, 1)))
        earned[f"{first:%Y-%m}"] = _percent_earned(world.outages, month)
    assert +earned == +asked, f"earned {+earned}, but asked for {+asked}"
    for letter in world.letters:
        assert date_of(letter.arrived) <= _deadline(world, letter), f"{letter.id} was late"


def _deadline(world, letter):
    [(rule, count)] = world.project.contract["deadline"].items()
    first = month_start(date_of(letter.outages[0].start))
    if rule == "months_after_window":
        return month_start(first, count + 1) - timedelta(days=1)
    if rule == "days_after_window":
        return month_start(first, 1) + timedelta(days=count - 1)
    # From the outage that earned it. An earlier one that earned nothing more gave nothing to file.
    month = Span(midnight(first), midnight(month_start(first, 1)))
    earned = _percent_earned(letter.outages, month)
    so_far = ((each, letter.outages.within(Span(0, each.end))) for each in letter.outages)
    deciding = next(each for each, down in so_far if _percent_earned(down, month) == earned)
    return date_of(deciding.start) + timedelta(days=count)


def _percent_earned(outages, month):
    thousandths = 1000 * outages.within(month).length / month.length
    return 100 if thousandths > 50 else 25 if thousandths > 10 else 10 if thousandths > 1 else 0
