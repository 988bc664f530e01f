"""Terms and figures in plain words, for letters, alerts and `contracts show`."""

from decimal import Decimal

from vendorwatch.sla.deadlines import Step
from vendorwatch.sla.money import Money
from vendorwatch.sla.statement import Statement
from vendorwatch.sla.termination import Termination
from vendorwatch.sla.terms import Clauses
from vendorwatch.sla.tiers import Tier
from vendorwatch.sla.values import digits, duration, ratio, written
from vendorwatch.util.formatting import length, percent, plural

_ANCHORS = {
    "window": "the window's last day",
    "incident": "the day an outage began",
    "breach": "the day the commitment was missed",
}


def period_name(terms: Clauses) -> str:
    if terms.window == "billing_cycle":
        return "billing cycle"
    return f"calendar {terms.window}"


def promise(terms: Clauses) -> str:
    """Completes "commits to"."""
    share = ("more than " if terms.at_commitment == "breached" else "") + written(terms.commitment)
    return terms.measured_as.promise(terms, share)


def what_counts(terms: Clauses) -> list[str]:
    """Sentences on what is held against the vendor, where the promise does not say it all."""
    rules = []
    bucket = f"period of {duration(terms.bucket_length)}"
    if terms.down_when == "all":
        rules.append("The service is down only while all the resources measured are down.")
    if terms.is_mean:
        rules.append(f"Uptime is 100% less the mean of the error rates of every {bucket}.")
    elif terms.down_above is not None:
        rules.append(f"A {bucket} is down if over {written(terms.down_above)} of requests fail.")
    elif terms.down_at is not None:
        share = "all" if terms.down_at == 100 else f"at least {written(terms.down_at)} of"
        rules.append(f"A {bucket} is down if {share} requests fail.")
    optional = [
        terms.min_requests > 1 and f"Periods with under {terms.min_requests} requests are healthy.",
        terms.empty_buckets == "left_out" and "Periods with no requests are left out.",
        terms.error_statuses
        and f"Only HTTP status {' or '.join(map(str, terms.error_statuses))} is an error.",
        terms.min_outage and f"Outages shorter than {duration(terms.min_outage)} do not count.",
        terms.outages_over and f"Only outages over {duration(terms.outages_over)} count.",
        terms.round_down_to
        and f"Each outage is rounded down to a multiple of {duration(terms.round_down_to)}.",
        terms.denominator == "lifetime" and "Only the time for which the resource ran is measured.",
        terms.denominator == "less_exclusions" and "Excluded time is taken out of the period.",
    ]
    return rules + [rule for rule in optional if isinstance(rule, str)]


def bounds(tier: Tier) -> str:
    top = f"{'below' if tier.at_most is None else 'at most'} {written(tier.top)}"
    if tier.bottom is None:
        return top
    return f"{top} and {'above' if tier.at_least is None else 'at least'} {written(tier.bottom)}"


def payment(tier: Tier) -> str:
    weighted = ", weighted by the share of users affected" if tier.by_affected else ""
    if tier.times_downtime:
        times = "" if tier.times_downtime == 1 else f"{digits(tier.times_downtime)} times "
        return f"{times}the fee for the time lost{weighted}"
    if tier.per_hour:
        return f"{tier.per_hour} for each hour lost{weighted}"
    if tier.percent is None:
        return "a credit of unstated size"
    return f"{written(tier.percent)} of the fee"


def neighbouring_credits(statement: Statement) -> list[str]:
    """What the tiers on both sides of a gap would pay."""
    fee = statement.terms.fee
    return [
        str(fee.share(ratio(tier.percent))) if fee and tier.percent is not None else payment(tier)
        for tier in statement.award.neighbours
    ]


def step_rule(step: Step) -> str:
    count, unit, anchor = step.rule
    if unit == "months":
        which = "the window" if not count else f"{plural(count, 'month')} after the window"
        return f"by the end of {which}"
    return f"within {plural(count, unit.replace('_', ' ')[:-1])} of {_ANCHORS[anchor]}"


def termination_rule(rule: Termination, terms: Clauses) -> str:
    unit = "quarter" if terms.window == "quarter" else "month"
    count = plural(rule.breaches, f"breached {unit}")
    deep = f" below {written(rule.below)}" if rule.below is not None else ""
    if rule.breaches == 1:
        return f"{count}{deep}"
    return f"{count}{deep} " + (
        "in a row" if rule.stretch == rule.breaches else f"in {rule.stretch}"
    )


def bad_events(terms: Clauses, total: int, bad: int) -> str:
    measure = terms.measured_as
    return f"{bad:,} of {plural(total, measure.event_name(terms))} {measure.failing}"


def shortfall(statement: Statement) -> str:
    """What was lost, in the measure's own unit."""
    if statement.events:
        return bad_events(statement.terms, *statement.events)
    return f"{length(statement.downtime)} down of {length(statement.budget)} allowed"


def asking(share: str | None, amount: Money | None) -> str:
    of_the_fee = share and f"{percent(ratio(Decimal(share)))} of the fee"
    if of_the_fee and amount:
        return f"{amount} ({of_the_fee})"
    return of_the_fee or str(amount or "the credit that the agreement provides")
