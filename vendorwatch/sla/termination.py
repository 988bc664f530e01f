"""The right to leave a contract that is breached too often."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Self

from pydantic import Field, model_validator

from probes.durations import Duration
from probes.settings import Settings, problem_at
from vendorwatch.sla.values import Percent
from vendorwatch.sla.windows import Window

Windows = Annotated[int, Field(ge=1, le=60)]


class Termination(Settings):
    """`breaches` breached windows among any `within` that follow each other."""

    breaches: Windows = 3
    within: Windows | None = None
    below: Percent | None = None  # only breaches this deep count
    notice: Duration | None = None  # how long after the window the right may be used

    @model_validator(mode="after")
    def _can_happen(self) -> Self:
        if self.within is not None and self.within < self.breaches:
            raise problem_at("within", message="must be at least `breaches`")
        return self

    @property
    def stretch(self) -> int:
        return self.within or self.breaches


USUAL_RIGHT = Termination.model_construct(breaches=3, within=6)


@dataclass(frozen=True)
class RightToTerminate:
    rule: Termination
    breached: tuple[Window, ...]  # those that count, oldest first
    earned: bool

    @property
    def is_one_away(self) -> bool:
        return not self.earned and 0 < len(self.breached) == self.rule.breaches - 1

    @property
    def use_by(self) -> date | None:
        if not self.earned or self.rule.notice is None:
            return None
        return self.breached[-1].last_day + timedelta(days=self.rule.notice.days)


def standing_under(
    rule: Termination, record: Sequence[tuple[Window, bool]], today: date
) -> RightToTerminate:
    """`record` says of each window, up to the present one, whether it counts against the vendor.

    A right stands until its notice runs out, or else while its last breach is within the stretch.
    """

    def breached_among(count: int, end: int) -> tuple[Window, ...]:
        return tuple(window for window, counts in record[max(0, end - count) : end] if counts)

    for end in range(len(record), max(0, len(record) - rule.stretch - 1), -1):
        standing = RightToTerminate(rule, breached_among(rule.stretch, end), earned=True)
        is_met = record[end - 1][1] and len(standing.breached) >= rule.breaches
        if is_met and (standing.use_by or today) >= today:
            return standing
    # The next breach can fall in the present window, unless that is breached already.
    end = len(record) - (not record[-1][1])
    recent = breached_among(rule.stretch - 1, end)
    return RightToTerminate(rule, recent[max(0, len(recent) - rule.breaches + 1) :], earned=False)
