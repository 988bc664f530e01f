"""The rules written again, second by second, sharing no code with the engine."""

from fractions import Fraction

UP, DOWN, BRIDGE = "up", "down", "bridge"


def seconds_of(checks):
    """What each second was, by one series and vantage. A check is (at, took, every, outcome)."""
    checks = [check for check in checks if check[2] <= 300]

    def joins_next(index):
        at, took, every, _ = checks[index]
        return index + 1 < len(checks) and checks[index + 1][0] - at <= 2.5 * max(every, took)

    def failure_towards(index, step):
        """Whether the nearest check with a verdict, reached with no break, is a failure."""
        while 0 <= index + step < len(checks) and joins_next(min(index, index + step)):
            index += step
            if checks[index][3] != "unknown":
                return checks[index][3] == "failed"
        return False

    states = {}
    for index, (at, _, every, outcome) in enumerate(checks):
        until = checks[index + 1][0] if joins_next(index) else at + every
        before, after = failure_towards(index, -1), failure_towards(index, 1)
        for second in range(at, until):
            if outcome == "ok":
                states[second] = UP
            elif outcome == "failed" and (before or after or second < at + 60):
                states[second] = DOWN
            elif outcome == "unknown" and before and after:
                states[second] = BRIDGE
    return states


def _series_at(vantages, second):
    states = [vantage.get(second) for vantage in vantages]
    if states.count(DOWN) != states.count(UP):
        return DOWN if states.count(DOWN) > states.count(UP) else UP
    return BRIDGE if BRIDGE in states and DOWN not in states else None


def measure(series, window, now, min_outage, exclusions, all_down=False):
    """Seconds down, seen, and down or unknown. `series` holds the checks of each one's vantages."""
    series = [[seconds_of(checks) for checks in vantages] for vantages in series]
    known = [second for vantages in series for vantage in vantages for second in vantage]
    counted, seen, outage = set(), set(), []
    for second in range(min(known, default=0), min(now, max(known, default=0) + 1) + 1):
        states = {_series_at(vantages, second) for vantages in series} if second < now else set()
        if all_down and states - {DOWN}:
            states = {UP} if UP in states else {None} if None in states else {BRIDGE}
        if states & {UP, DOWN}:
            seen.add(second)
        if DOWN in states:
            outage.append(second)
        elif BRIDGE not in states:
            counted.update(outage if len(outage) >= min_outage else ())
            outage = []
    elapsed = set(range(window[0], min(now, window[1])))
    liable = elapsed - {second for start, end in exclusions for second in range(start, end)}
    return len(counted & liable), len(seen & elapsed), len((counted | (elapsed - seen)) & liable)


def error_rate(rows, bucket, now, threshold, min_requests, min_outage, exclusions):
    """Seconds lost, from the window's start at 0. A row is (start, end, requests, errors)."""
    excluded = {second for start, end in exclusions for second in range(start, end)}
    rates, excused = {}, set()
    for first in range(0, now - bucket + 1, bucket):
        seconds = range(first, first + bucket)
        inside = [row for row in rows if row[0] in seconds]
        requests, errors = sum(row[2] for row in inside), sum(row[3] for row in inside)
        for second in seconds:
            rates[second] = Fraction(errors, requests) if requests >= min_requests else 0
        if excluded & set(seconds):
            excused.update(seconds)
    if threshold is None:
        return sum(rate for second, rate in rates.items() if second not in excused)
    lost, run = 0, []
    for second in range(now + 1):
        if rates.get(second, 0) * 100 > threshold:
            run.append(second)
        elif run:
            lost += len(set(run) - excused) if len(run) >= min_outage else 0
            run = []
    return lost


def success_rate(rows, exclusions):
    excluded = {second for start, end in exclusions for second in range(start, end)}
    errors = sum(row[3] for row in rows if not excluded & set(range(row[0], row[1])))
    requests = sum(row[2] for row in rows)
    return 1 - Fraction(errors, requests) if requests else None


def credit(tiers, achieved, commitment, cents):
    """The percentage and the cents. Tiers are (below, percent), in any order."""
    percent = 0
    for below, pays in sorted(tiers, reverse=True):
        if achieved * 100 < min(below, commitment):
            percent = pays
    return percent, (cents * percent + 50) // 100
