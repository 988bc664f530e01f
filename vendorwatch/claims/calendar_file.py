"""Every open deadline, as an iCalendar file."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from vendorwatch.claims.claim import MAY_BE_UNSENT
from vendorwatch.claims.next_step import next_step
from vendorwatch.claims.store import claims_and_notices
from vendorwatch.compliance.termination import standings_of
from vendorwatch.deployment import Deployment
from vendorwatch.util.instants import date_of, datetime_of

_ALARM = timedelta(days=-3)


@dataclass(frozen=True)
class Deadline:
    id: str  # stays the same when the day moves
    day: date
    title: str
    detail: str


def open_deadlines(deployment: Deployment) -> list[Deadline]:
    return sorted(_deadlines(deployment), key=lambda each: (each.day, each.id))


def _deadlines(deployment: Deployment) -> Iterator[Deadline]:
    for claim in claims_and_notices(deployment.ledger):
        if claim.state in MAY_BE_UNSENT and claim.deadline:
            detail = f"It asks for {claim.asks}, by the end of the day in {claim.timezone}."
            title = f"Last day: {claim.name}"
            yield Deadline(
                claim.id, claim.deadline, title, f"{detail} {next_step(deployment, claim)}"
            )
    for vendor, name, contract in deployment.config.contracts():
        subject, renewal = f"{vendor} {name}", contract.renewal_day
        if renewal and renewal >= date_of(deployment.now(), contract.zone):
            title = f"Last day: notice against renewing {subject}"
            yield Deadline(
                f"{vendor}-{name}-renewal", renewal, title, "See `vendorwatch contracts show`."
            )
        for index, standing in enumerate(standings_of(deployment.contract(vendor, name))):
            if standing.use_by:
                id, title = f"{vendor}-{name}-termination-{index}", f"Last day: terminate {subject}"
                yield Deadline(id, standing.use_by, title, "See `vendorwatch contracts show`.")


def calendar_of(deployment: Deployment, deadlines: list[Deadline]) -> bytes:
    from icalendar import Alarm, Calendar, Event

    calendar = Calendar(version="2.0", prodid="-//vendorwatch//deadlines//EN")
    for deadline in deadlines:
        event, alarm = Event(), Alarm(action="DISPLAY")
        event.add("uid", f"{deadline.id}@vendorwatch")
        event.add("dtstamp", datetime_of(deployment.now()))
        event.add("dtstart", deadline.day)
        event.add("dtend", deadline.day + timedelta(days=1))
        event.add("summary", deadline.title)
        event.add("description", deadline.detail)
        alarm.add("description", deadline.title)
        alarm.add("trigger", _ALARM)
        event.add_component(alarm)
        calendar.add_component(event)
    return bytes(calendar.to_ical())
