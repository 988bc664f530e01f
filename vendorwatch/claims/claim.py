"""A claim, its states and the events of its life."""

from dataclasses import dataclass, field
from datetime import date
from decimal import ROUND_DOWN, Decimal
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from vendorwatch.sla.money import Money, in_minor_units, places_of
from vendorwatch.sla.spans import Spans
from vendorwatch.sla.wording import asking
from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import moment, one_line, plural
from vendorwatch.util.instants import Instant, date_of, iso

SYSTEM = "vendorwatch"  # the author of whatever no person did
_SHOWN_KEYS = ("code", "shown", "message", "remedy")


class State(StrEnum):
    DRAFT = "draft"
    HELD = "held"
    APPROVED = "approved"
    FILED = "filed"
    UNCERTAIN = "uncertain"
    DISPUTED = "disputed"
    PAID = "paid"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Purpose(StrEnum):
    CLAIM = "claim"
    SUPPLEMENT = "supplement"  # asks for what a filed claim's window has earned since
    NOTICE = "notice"  # reports outages, where the terms want that before a claim


class ReplyKind(StrEnum):
    """Each is also the action under which a claim's history keeps it."""

    ANSWER = "answered"  # by a person at the vendor
    AUTOMATIC = "acknowledged"
    BOUNCE = "bounced"  # our mail was not delivered


UNFILED = (State.DRAFT, State.HELD, State.APPROVED)
WITH_VENDOR = (State.FILED, State.UNCERTAIN, State.DISPUTED)
UNSETTLED = UNFILED + WITH_VENDOR
UNFILED_OR_EXPIRED = (*UNFILED, State.EXPIRED)
MAY_BE_UNSENT = (*UNFILED, State.UNCERTAIN)
ASKED_FOR = (*WITH_VENDOR, State.PAID)
ASKED_OR_DENIED = (*ASKED_FOR, State.DENIED)
ANSWERS = (State.PAID, State.DENIED, "part paid")  # the events that say what was granted
# Their authors only recorded what the vendor did, and a grant is not yet a payment.
_RECORDED_AS: dict[str, str] = {
    State.PAID: "granted",
    State.DENIED: "denied",
    "part paid": "partly granted",
    "received": "received",
}


@dataclass(frozen=True)
class Claim:
    id: str
    vendor: str
    contract: str
    window_label: str
    timezone: str
    first_day: date
    window_start: Instant
    window_end: Instant
    revision: int  # of the statement
    percent: str | None  # of the fee; None where the terms leave it open
    amount: str | None  # None while the fee is not known
    currency: str | None
    deadline: date | None
    waits_because: list[str]  # why it will not file itself
    state: State = State.DRAFT
    files_itself: bool = False  # as people were last told
    announced_by: str | None = None  # the key of the alert that told of its present amount
    reference: str | None = None  # by which the vendor knows the filing
    paid: str | None = None  # what the vendor has granted in all, whether or not it has arrived
    kind: Purpose = Purpose.CLAIM
    covers: list[list[Instant]] = field(default_factory=list)  # the outages that it is about
    excluded_by: str | None = None  # the claim that the terms allow in its place
    proof: list[dict[str, Any]] = field(default_factory=list)  # an entry for each obligation
    thread: str | None = None  # by which its channel knows the filing: a Message-ID, a case's id
    days: int | None = None  # of service, where it asks for those in place of money
    due_at: Instant | None = None  # the moment on the day of `deadline`, for a notice due in hours
    received: str | None = None  # the sum of the instalments in its history

    @property
    def name(self) -> str:
        return f"{'Notice' if self.kind is Purpose.NOTICE else 'Claim'} {self.id}"

    @property
    def root_id(self) -> str:
        """Its own id, less what marks a supplement or a notice."""
        return self.id if self.kind is Purpose.CLAIM else self.id.rpartition(f"-{self.kind}-")[0]

    @property
    def in_reply_to(self) -> str | None:
        """What a follow-up is sent under. Of a filing by hand, only the reference is known."""
        return self.thread or self.reference

    @property
    def minutes(self) -> Spans:
        """The time that it asks about: its whole window, if it lists no outages."""
        return Spans(self.covers or [(self.window_start, self.window_end)])

    @property
    def money(self) -> Money | None:
        return Money(Decimal(self.amount), self.currency) if self.amount and self.currency else None

    @property
    def asks(self) -> str:
        if self.kind is Purpose.NOTICE:
            return f"a record of {plural(len(self.covers), 'outage')}"
        return asking(self.percent, self.money, self.days)

    @property
    def size(self) -> tuple[Decimal, Decimal, int]:
        """For comparing claims on one window. A share is as large whatever the fee."""
        amount = None if self.percent else self.amount
        return Decimal(self.percent or 0), Decimal(amount or 0), self.days or 0

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def awaited(self) -> Decimal | None:
        """What was granted and has not arrived. None if no sum is known to be granted."""
        if self.paid is None:
            return None
        rest = max(Decimal(0), Decimal(self.paid) - Decimal(self.received or 0))
        # An old claim may hold hundredths of a yen, which no bill can pay.
        return rest.quantize(Decimal(1).scaleb(-places_of(self.currency)), ROUND_DOWN)

    @property
    def awaits_money(self) -> bool:
        """Also where no sum is known for what was granted, until something arrives."""
        if self.paid is None:
            return self.state is State.PAID and not (self.days or self.received)
        return bool(self.awaited) and self.state not in UNFILED_OR_EXPIRED

    @property
    def was_granted_days(self) -> bool:
        """And not money in their place."""
        return bool(self.days) and self.state is State.PAID and self.paid is None

    @property
    def standing(self) -> str:
        """Its state in a sentence, where `paid` would read as if the credit had arrived."""
        is_promise = self.state is State.PAID and (self.awaits_money or self.was_granted_days)
        return "granted" if is_promise else self.state

    @property
    def has_received_too_much(self) -> bool:
        """More than was granted or, with no answer on record, than was asked."""
        most = self.paid or self.amount
        return most is not None and Decimal(self.received or 0) > Decimal(most)

    @property
    def balance(self) -> str:
        """Granted against received, as sentences. Empty while there is neither."""
        if self.was_granted_days:
            return f"Granted: {self.asks}. No bill shows that, so check the contract's new end."
        if not (Decimal(self.paid or 0) or self.received):
            return ""
        is_part = self.received and self.awaits_money
        sums = {"Granted": self.paid, "Received": self.received or "0"}
        sums |= {"Still to come": str(self.awaited)} if is_part else {}
        return " ".join(f"{k}: {self.in_currency(Decimal(v))}." for k, v in sums.items() if v)

    def in_currency(self, amount: Decimal) -> str:
        return str(Money(amount, self.currency)) if self.currency else f"{amount:,.2f}"

    def payable(self, amount: Decimal) -> str:
        """As the ledger keeps it. Refuses a part of the currency's minor unit."""
        if amount != round(amount, places_of(self.currency)):
            raise InputError(f"{self.in_currency(amount)} has more decimals than its currency")
        return str(in_minor_units(amount, self.currency))

    @property
    def is_void(self) -> bool:
        """Withdrawn, or never filed and ruled out by a claim that the terms allow in its place."""
        is_ruled_out = bool(self.excluded_by) and self.state in UNFILED_OR_EXPIRED
        return self.state is State.WITHDRAWN or is_ruled_out

    @property
    def checklist(self) -> list[dict[str, Any]]:
        return [{key: entry[key] for key in _SHOWN_KEYS} for entry in self.proof]

    def may_be_a_repeat_since(self, seen: "Claim") -> bool:
        """Whether there is a new sign that the vendor has it, which whoever approved it missed."""
        signs = (sign for entry in self.proof for sign in entry["repeats"])
        return any(sign not in seen.waits_because for sign in signs)

    def command(self, verb: str, *arguments: str) -> str:
        """What a person types to act on it, quoted for a message."""
        return f"`vendorwatch claims {' '.join([verb, self.id, *arguments])}`"

    def days_left(self, now: Instant) -> int | None:
        """0 on the last day, in the contract's zone."""
        today = date_of(now, self.zone)
        return (self.deadline - today).days if self.deadline else None

    def is_late(self, now: Instant) -> bool:
        return now > self.due_at if self.due_at else (self.days_left(now) or 0) < 0

    @property
    def due(self) -> str | None:
        """Its deadline in words: a day, or a moment."""
        if self.due_at:
            return moment(self.due_at)
        return str(self.deadline) if self.deadline else None

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "vendor": self.vendor,
            "contract": self.contract,
            "window": self.window_label,
            "window_start": iso(self.window_start),
            "window_end": iso(self.window_end),
            "state": self.state,
            "percent": self.percent,
            "amount": self.amount,
            "currency": self.currency,
            "days": self.days,
            "due_at": self.due_at and iso(self.due_at),
            "deadline": self.deadline and self.deadline.isoformat(),
            "revision": self.revision,
            "waits_because": self.waits_because if self.state is State.DRAFT else [],
            "proof": self.checklist,
            "reference": self.reference,
            "thread": self.thread,
            "paid": self.paid,
            "granted": self.paid,
            "received": self.received,
        }


@dataclass(frozen=True)
class Event:
    at: Instant
    action: str
    author: str = SYSTEM
    note: str = ""
    key: str | None = None  # names something outside, such as a mail, so that it is recorded once
    details: dict[str, Any] | None = None

    @property
    def is_reply(self) -> bool:
        return self.action in list(ReplyKind)

    @property
    def wording(self) -> str:
        """The action, as a person reads it beside its author."""
        done = _RECORDED_AS.get(self.action)
        return f"recorded as {done}" if done else self.action

    @property
    def summary(self) -> str:
        """The note, short enough for a table."""
        return one_line(self.note, 500)

    @property
    def is_decision(self) -> bool:
        """By a person on our side."""
        return self.author != SYSTEM and not self.is_reply


def claim_id(vendor: str, contract: str, window_label: str) -> str:
    return f"{vendor}-{contract}-{window_label}"
