"""What must hold after any faults. Each check yields one line for each violation."""

import re
from collections import Counter
from itertools import pairwise

from testbed.soak.approvers import BY_BUTTON
from testbed.soak.secret_search import layers, spellings
from testbed.soak.vendors import EVERY, HEALTHY, SHAKY

UNSAVED_SECONDS = 5  # of observations, which a watcher may hold in memory alone
RECOVERY_SECONDS = 180  # from the last fault until a watcher is on duty again
# Of what only `up` runs. None of them excuses the watch from anything.
BESIDE_THE_WATCH = (
    *("kill_listener", "cut_socket", "repeat_click"),
    *("stop_source", "slow_source", "thin_source"),
    *("stop_mailbox", "hang_mailbox"),
)
_DONE = ("You approved", "You put")
_LEDGER_FAULTS = ("stop_postgres", "freeze_postgres", "fill_disk")
_RESERVED_SECONDS = 8  # a reservation's length, and the 2 s until it is renewed
_DYING_SECONDS = 1  # in which a request that was on its way may still arrive
_NEWS = re.compile(rf"{SHAKY}(?: api\d+)? (is[a-z ]*|has recovered):")
_ANNOUNCING = ("is failing", "is failing again", "is also failing")


def observations_are_kept_once(facts):
    for row in facts.once_stored - set(facts.stored):
        yield f"stored and then lost: {row}"
    copies = Counter(row.request_id for row in facts.stored)
    for request in facts.requests:
        if copies[request.id] > 1:
            yield f"stored {copies[request.id]} times: {request}"
        elif not copies[request.id] and not _died_with_its_watcher(facts, request):
            yield f"answered and never stored: {request}"
    yield from facts.archive_problems


def _died_with_its_watcher(facts, request):
    """On a full disk, memory may be the only place that there is, even at an orderly stop."""
    if any(
        request.at - _DYING_SECONDS < kill < request.at + UNSAVED_SECONDS for kill in facts.kills
    ):
        return True
    return any(
        start - UNSAVED_SECONDS < request.at < death < end + UNSAVED_SECONDS
        for start, end in _spans(facts, "fill_disk")
        for death in facts.kills + facts.stops
    )


def only_real_downtime_is_charged(facts):
    refused = {request.id for request in facts.requests if request.status >= 500}
    for row in facts.stored:
        is_judged = row.vendor in (HEALTHY, SHAKY)
        if is_judged and row.outcome == "failed" and row.request_id not in refused:
            yield f"failed while the vendor was up: {row}"
    # A failure speaks until the next check, if that comes within 2.5 intervals.
    most = {HEALTHY: 0, SHAKY: len(refused) * EVERY * 2.5}
    for vendor, seconds in most.items():
        if facts.downtime[vendor] > seconds:
            yield f"{vendor} is charged {facts.downtime[vendor]} s, of {seconds} s at most"


def alerts_arrive_once(facts):
    for post, count in Counter(facts.posts).items():
        if count > 1:
            yield f"posted {count} times: {post.title}"
    posted = Counter(post.title for post in set(facts.posts))
    for title, count in (Counter(facts.alerts) - posted).items():
        yield f"raised and never posted, {count} times: {title}"
    failed = {row.request_id for row in facts.stored if row.outcome == "failed"}
    seen = Counter(r.series for r in facts.requests if r.vendor == SHAKY and r.id in failed)
    news = [(*found.groups(), p.detail) for p in facts.posts if (found := _NEWS.match(p.title))]
    for series in {request.series for request in facts.requests if request.vendor == SHAKY}:
        told = sum(verb in _ANNOUNCING and f"{series}: Since" in detail for verb, detail in news)
        # Beside another series' outage, one failure is enough to be named.
        if not (seen[series] >= 2) <= told <= (seen[series] >= 1):
            yield f"{series} failed {seen[series]} checks in one outage, and was told {told} times"
    verbs = Counter(verb for verb, _ in news)
    opened, closed = verbs["is failing"] + verbs["is failing again"], verbs["has recovered"]
    # After a relapse, the recovery waits until the vendor has been steady for long enough.
    last_failure = max(
        (r.at for r in facts.requests if r.id in failed and r.vendor == SHAKY), default=0
    )
    steady = (10 * verbs["is failing again"] + 3) * EVERY
    may_be_open = bool(verbs["is failing again"]) and facts.ended - last_failure < steady
    if not 0 <= opened - closed <= may_be_open:
        yield f"{SHAKY} was told to be failing {opened} times, and to have recovered {closed} times"


def claims_arrive_once(facts):
    titles = [post.title for post in facts.posts]
    approved = _approved(facts)
    for id in [*facts.owed, *sorted(approved)]:
        copies, state = sum(id in each for each in facts.received), facts.claims.get(id)
        told = f"Claim {id} may or may not have been sent" in titles
        if (copies, state) != (1, "filed") and not (copies < 2 and state == "uncertain" and told):
            yield f"{id} is {state}, and the vendor has it {copies} times"
    yield from (f"{id} did not file itself" for id in facts.overdue)
    for subject in facts.received:
        if f"-{BY_BUTTON}-" in subject and not any(id in subject for id in approved):
            yield f"filed with no approval: {subject}"
    for id in facts.not_due:
        if any(id in subject for subject in facts.received):
            yield f"{id} was filed before its time"
        if f"Claim {id} has missed its deadline" in titles or facts.claims.get(id) == "expired":
            yield f"{id} was expired before its time"


def _approved(facts):
    """Of the claims that wait for a click."""
    return {c.claim for c in facts.clicks if f"-{BY_BUTTON}-" in c.claim and facts.acts_of(c)}


def a_click_acts_once_or_is_refused(facts):
    for click in facts.clicks:
        acts = facts.acts_of(click)
        if len(acts) > 1 or any(each.claim != click.claim for each in acts):
            yield f"{click} led to {acts}"
        elif not acts and any(each.startswith(_DONE) for each in click.answers):
            yield f"confirmed and not done: {click}"
        elif click.is_acknowledged and not click.answers:
            yield f"acknowledged and never answered: {click}"


def pulled_counts_are_the_true_ones(facts):
    """Later periods than the last true one were read while the product was being wound up."""
    last = max((each.end for each in facts.traffic), default=0)
    pulled, true = Counter(e for e in facts.pulled if e.start < last), Counter(facts.traffic)
    yield from (f"not in the ledger: {each}" for each in true - pulled)
    yield from (f"wrong, or counted again: {each}" for each in pulled - true)
    if facts.pulls_are_behind:
        yield "the source did not catch up by itself"


def replies_are_told_once(facts):
    for reply in facts.replies:
        claims = [event.claim for event in facts.history if reply.text in event.note]
        if claims != [reply.claim]:
            yield f"{reply} is in the histories of {claims}"
        threads = [facts.threads.get(p.mark, "") for p in facts.posts if reply.text in p.detail]
        if [reply.claim in title for title in threads] != [True]:
            yield f"{reply} is in the threads {threads}"


def no_sandbox_is_left(facts):
    return (f"left behind: {each}" for each in facts.sandboxes)


def the_watch_is_unbroken(facts):
    """Only killing or stopping the watcher may leave a gap, and it must come back by itself."""
    ticks = facts.ticks_at(HEALTHY)
    for last, tick in pairwise(ticks):
        gap, is_handover = tick.at - last.at, tick.client != last.client
        # When a successor dies, the watcher that it relieved still uses up its reservation.
        since = last.at - (_RESERVED_SECONDS if is_handover else _DYING_SECONDS)
        ends = [at for at in facts.kills + facts.stops if since < at < tick.at]
        if ends and _longest_calm(facts, last.at, tick.at) > RECOVERY_SECONDS:
            yield f"no watcher for {gap:.0f} s after {last.at:.1f}"
        elif not ends and gap > 1.9 * EVERY:
            place = "a handover" if is_handover else "one watch"
            yield f"a gap of {gap:.1f} s in {place} after {last.at:.1f}"
        elif is_handover and gap < EVERY / 10 and not _may_double(facts, tick.at):
            yield f"a double tick in a handover at {tick.at:.1f}"
    if not ticks or facts.ended - ticks[-1].at > 3 * EVERY:
        yield "no watcher at the end"
    yield from (f"the product ended unasked: {each}" for each in facts.exits)


def _longest_calm(facts, start, end):
    """Between those moments, with no fault in force. A trap that only waits is none."""
    longest = 0
    traps = ("kill", "lose")
    faults = (each for each in facts.faults if each.kind not in BESIDE_THE_WATCH)
    spans = [(f.end if f.kind.startswith(traps) else f.start, f.end) for f in faults]
    for begins, ends in sorted(spans):
        if begins < end:
            longest, start = max(longest, begins - start), max(start, ends)
    return max(longest, end - start)


def _may_double(facts, at):
    """A watcher that cannot reach the ledger cannot learn that it is relieved, and ticks on.

    Nor can a successor read a reservation from before a step of the clock, so it starts at once.
    """
    steps = (edge for span in _spans(facts, "clock_back", "clock_forward") for edge in span)
    if any(0 < at - step < _RESERVED_SECONDS for step in steps):
        return True
    return any(start < at < end + UNSAVED_SECONDS for start, end in _spans(facts, *_LEDGER_FAULTS))


def no_secret_is_written(facts):
    for place, content in facts.written.items():
        unpacked = b"\0".join(layers(content))
        for name, secret in facts.secrets.items():
            if any(spelling in unpacked for spelling in spellings(secret)):
                yield f"the {name} secret is in {place}"


def _spans(facts, *kinds):
    return [(fault.start, fault.end) for fault in facts.faults if fault.kind in kinds]


INVARIANTS = (
    observations_are_kept_once,
    only_real_downtime_is_charged,
    alerts_arrive_once,
    claims_arrive_once,
    a_click_acts_once_or_is_refused,
    pulled_counts_are_the_true_ones,
    replies_are_told_once,
    no_sandbox_is_left,
    the_watch_is_unbroken,
    no_secret_is_written,
)


def violations(facts):
    return {check.__name__.replace("_", " "): list(check(facts)) for check in INVARIANTS}
