"""A day as one strip for each series: up, down or unknown."""

from collections.abc import Iterator, Mapping
from html import escape

from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline
from vendorwatch.util.instants import HOUR

_LABELS, _WIDTH, _ROW = 130, 576, 26
_UNKNOWN, _UP, _DOWN = "#dfe3e8", "#3aa675", "#c62828"


def day_strip_svg(day: Span, timelines: Mapping[str, Timeline]) -> str:
    """Downtime is taller as well as red, so that it reads without colour."""
    height = _ROW * len(timelines) + 48
    shapes = [f'<rect width="100%" height="{height}" fill="#fff"/>']
    for row, (name, timeline) in enumerate(timelines.items()):
        top = row * _ROW + 4
        shapes.append(f'<text x="4" y="{top + 15}">{escape(name[:18])}</text>')
        shapes += _bars(day, Spans([day]), top + 5, 12, _UNKNOWN)
        shapes += _bars(day, timeline.up, top + 5, 12, _UP)
        shapes += _bars(day, timeline.down, top, 22, _DOWN)
    for hour in range(0, 25, 3):
        x = _LABELS + _WIDTH * hour * HOUR // day.length
        shapes.append(f'<text x="{x}" y="{height - 28}" text-anchor="middle">{hour:02}:00</text>')
    for place, (word, colour) in enumerate({"up": _UP, "down": _DOWN, "unknown": _UNKNOWN}.items()):
        x = _LABELS + 70 * place
        shapes.append(f'<rect x="{x}" y="{height - 18}" width="10" height="10" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 14}" y="{height - 9}">{word}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LABELS + _WIDTH + 24}" '
        f'height="{height}" font-family="sans-serif" font-size="12">{"".join(shapes)}</svg>'
    )


def _bars(day: Span, spans: Spans, top: int, height: int, colour: str) -> Iterator[str]:
    # Snapping to whole pixels keeps a short outage visible and a flapping day small.
    scale = day.length // _WIDTH
    pixels = Spans(
        ((start - day.start) // scale, -((day.start - end) // scale)) for start, end in spans
    )
    for left, right in pixels:
        yield (
            f'<rect x="{_LABELS + left}" y="{top}" width="{right - left}" height="{height}" '
            f'fill="{colour}"/>'
        )
