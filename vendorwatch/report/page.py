"""The report as one HTML file, with no script and nothing to fetch."""

from datetime import date
from fractions import Fraction

from jinja2 import Environment, PackageLoader, StrictUndefined

from probes.durations import format_duration
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.bench.table import figure
from vendorwatch.diligence.canary_results import GRADE_WORDS, LATELY_DAYS
from vendorwatch.diligence.drills.results import TITLES
from vendorwatch.diligence.scorecard.cards import CRITERIA
from vendorwatch.report import charts
from vendorwatch.report.calendar import RANGES, share_seen
from vendorwatch.report.contents import Contents, badge_of
from vendorwatch.util import formatting
from vendorwatch.util.instants import DAY, MINUTE, Instant, date_of


def render(deployment: Deployment, contents: Contents) -> str:
    environment = Environment(
        loader=PackageLoader("vendorwatch.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        day=_day,
        duration=format_duration,
        figure=figure,
        span=_rough_length,
        percent=formatting.short_percent,
        share_seen=share_seen,
        plural=formatting.plural,
        places=_places,
        latency=_latency,
        outside=deployment.scrubber.clean,
        title_of_drill=TITLES.get,
    )
    environment.globals.update(
        burn_down=charts.burn_down,
        badge_of=badge_of,
        verdicts_of=charts.verdicts_of,
        moment=formatting.moment,
        CRITERIA=CRITERIA,
        DAY=DAY,
        DRILLS=TITLES,
        GRADES=GRADE_WORDS,
        LATELY_DAYS=LATELY_DAYS,
        RANGES=RANGES,
        TREND_DAYS=charts.TREND_DAYS,
    )
    return environment.get_template("report.html").render(report=contents)


def _day(when: date | Instant, year: bool = True) -> str:
    day = when if isinstance(when, date) else date_of(when)
    return f"{day.day} {day:%b %Y}" if year else f"{day.day} {day:%b}"


def _rough_length(milliseconds: float) -> str:
    """Past ten minutes, seconds are noise."""
    whole = int(milliseconds)
    return formatting.length(whole - whole % MINUTE if whole >= 10 * MINUTE else whole)


def _latency(milliseconds: float) -> str:
    return (
        f"{figure(milliseconds / 1000)} s" if milliseconds >= 1000 else f"{figure(milliseconds)} ms"
    )


def _places(number: Fraction | float, places: int = 0) -> str:
    return f"{float(number):,.{places}f}"
