"""Commands for the person on call: watch, probe, now, mute, alerts and digest."""

import signal
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from typing import Annotated

import typer

from vendorwatch.cli.common import By, Json, author, deliver, duration_from, opened, parsed
from vendorwatch.cli.output import print_json, print_table
from vendorwatch.errors import InputError

commands = typer.Typer()


@commands.command()
def watch(
    length: Annotated[
        str | None, typer.Option("--for", metavar="60s", help="Default: until stopped.")
    ] = None,
    vantage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where this watcher stands.")
    ] = None,
    json: Json = False,
) -> None:
    """Run only the canary loop. It relieves any other watcher of the same vantage."""
    from vendorwatch.cli.evidence import observation_line
    from vendorwatch.config.names import checked_name
    from vendorwatch.watch.chores import keep_time
    from vendorwatch.watch.controls import CONTROLS
    from vendorwatch.watch.loop import Watch

    duration = duration_from("--for", length) if length else None
    counts: Counter[str] = Counter()
    with opened() as deployment, ExitStack() as stack:
        if not any(vendor.probes for vendor in deployment.config.vendors.values()):
            raise InputError(f"{deployment.config_path}: no vendor has `probes` to watch")
        loop = Watch(deployment, vantage=vantage and parsed("--vantage", vantage, checked_name))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.stop())
        if duration is None:
            stack.callback(keep_time(deployment).stop, 1)
        for records in loop.run(duration):
            counts.update(each.outcome for each in records if each.vendor != CONTROLS)
            for record in [] if json else records:
                print(observation_line(record), flush=True)
        deliver(deployment)
    if json:
        print_json({outcome: counts[outcome] for outcome in ("ok", "failed", "unknown")})


@commands.command()
def probe(vendor: str, series: str, json: Json = False) -> None:
    """Take one observation, store it and show it. Exits with 1 unless it is ok."""
    from vendorwatch.cli.evidence import observation_line
    from vendorwatch.watch.once import probe_once
    from vendorwatch.watch.reaper import reap
    from vendorwatch.watch.series import series_named

    with opened() as deployment:
        wanted = series_named(deployment.config, vendor, series)
        reap(deployment, [vendor])
        [record] = probe_once(deployment, [wanted])
        deliver(deployment)
    if json:
        print_json(record.to_json())
    else:
        print(observation_line(record))
        print_table(["Measurement", "Value"], record.measured.items())
    raise typer.Exit(record.outcome != "ok")


@commands.command()
def now(json: Json = False) -> None:
    """Is it us or them? Each vendor's state by layer, the controls, and the budget left."""
    from vendorwatch.cli.situation import print_situation, situation

    with opened() as deployment:
        (print_json if json else print_situation)(situation(deployment))


@commands.command()
def mute(
    vendor: str,
    length: Annotated[str, typer.Option("--for", metavar="2h", help="0s lifts the mute.")],
    by: By = None,
) -> None:
    """Silence a vendor's outage alerts. Evidence, breaches and claims go on."""
    from vendorwatch.alerts import alert
    from vendorwatch.instants import millis
    from vendorwatch.words import moment

    duration = duration_from("--for", length, least=timedelta(0))
    with opened() as deployment:
        deployment.config.vendor(vendor)
        until = deployment.now() + millis(duration)
        alert.mute(deployment.ledger, vendor, until, author(by))
    print(f"{vendor} is muted until {moment(until)}." if duration else f"{vendor} is not muted.")


@commands.command()
def alerts(
    last: Annotated[int, typer.Option(min=1, max=10**6, help="How many to show.")] = 20,
    json: Json = False,
) -> None:
    """List the latest alerts, and whether each was delivered."""
    from vendorwatch.alerts.alert import recent_alerts
    from vendorwatch.instants import iso

    with opened() as deployment:
        shown = [
            {
                "at": iso(row.raised_at),
                "delivery": row.delivery or "muted",
                **{key: getattr(row, key) for key in ("kind", "vendor", "title", "detail")},
                **{key: getattr(row, key) for key in ("action", "ticket", "problem")},
            }
            for row in reversed(recent_alerts(deployment.ledger, last))
        ]
    if json:
        print_json(shown)
    else:
        rows = [(each["at"], each["title"], each["delivery"], each["problem"]) for each in shown]
        print_table(["Time", "Alert", "Delivery", "Problem"], rows, "No alerts.")


@commands.command()
def digest() -> None:
    """Send today's digest, unless it has been sent. `up` does this by itself."""
    from vendorwatch.alerts.digest import raise_digest

    with opened() as deployment:
        raise_digest(deployment)
        deliver(deployment)
