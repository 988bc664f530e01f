"""The whole of `vendorwatch up` on ten vendors, at the default cadences."""

import statistics
import time
from contextlib import ExitStack

from benchmarks.goals.product import running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from benchmarks.goals.target import running_target
from testbed.programs import free_port
from testbed.slack import Slack
from testbed.vendors import STAND_INS

VENDORS = 10
WARM_UP_SECONDS = 180
# The schedules repeat every half hour, but for the hourly report.
MINUTES = 30
SDK_PROCESS = "probes.drivers.hosted.serve"


def measure(minutes=MINUTES):
    with scratch_folder() as folder, ExitStack() as stack:
        target = stack.enter_context(running_target())
        slack = stack.enter_context(Slack())
        vendors = {}
        for kind, stand_in in STAND_INS.items():
            driver = stack.enter_context(stand_in(folder / kind)).settings()
            vendors[kind] = {"driver": driver, "contracts": _contract("control_plane")}
        for name in (f"api-{number}" for number in range(VENDORS - len(vendors))):
            probes = {"api": {"kind": "http", "url": f"{target.url}/ok/{name}"}}
            vendors[name] = {"probes": probes, "contracts": _contract("api")}
        config = {"slack": slack.settings, "controls": [f"{target.url}/ok/"], "vendors": vendors}
        with running_product(folder, config, "up", "--port", free_port()) as meter:
            time.sleep(WARM_UP_SECONDS)
            starts, cpu_before, memory = time.time(), meter.cpu_seconds(), []
            while time.time() < starts + 60 * minutes:
                memory.append((meter.megabytes(), meter.megabytes(SDK_PROCESS)))
                time.sleep(1)
            share = (meter.cpu_seconds() - cpu_before) / (time.time() - starts)
        rows = stored(folder, starts, starts + 60 * minutes)
    whole, less_sdks = [each for each, _ in memory], [each - sdks for each, sdks in memory]
    watched = {row.vendor for row in rows if row.outcome == "ok"}
    return [
        Result(
            f"The whole system, {VENDORS} vendors: CPU",
            "under 15% of one core",
            f"{share:.1%}, for {len(rows)} observations of {len(watched)} vendors",
            share < 0.15 and len(watched) == VENDORS,
        ),
        Result(
            f"The whole system, {VENDORS} vendors: memory",
            "under 1 GB",
            _spread(whole),
            max(whole) < 1000,
        ),
        Result(f"The same, less the {len(STAND_INS)} vendors' SDKs", "", _spread(less_sdks), None),
    ]


def _spread(megabytes):
    return f"median {statistics.median(megabytes):.0f} MB, peak {max(megabytes):.0f} MB"


def _contract(series):
    terms = {
        "evidence": [series],
        "commitment": 99.9,
        "credits": [{"below": 99.9, "percent": 10}],
        "fee": "1000 USD",
        "deadline": {"days_after_window": 30},
    }
    return {"uptime": terms}
