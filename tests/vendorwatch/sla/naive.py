"""The uptime rules written again, second by second, sharing no code with the engine."""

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


def measure(series, window, now, min_outage, exclusions):
    """Seconds down, seen, and down or unknown. `series` holds the checks of each one's vantages."""
    series = [[seconds_of(checks) for checks in vantages] for vantages in series]
    known = [second for vantages in series for vantage in vantages for second in vantage]
    counted, seen, outage = set(), set(), []
    for second in range(min(known, default=0), min(now, max(known, default=0) + 1) + 1):
        states = {_series_at(vantages, second) for vantages in series} if second < now else set()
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
