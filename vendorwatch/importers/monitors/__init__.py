"""The JSON of particular monitors, each known by a key that only it has."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vendorwatch.importers.monitors import prometheus, upptime, uptimerobot
from vendorwatch.importers.shapes.context import Evidence, Importing
from vendorwatch.importers.tables.formats import MAX_FILE_BYTES
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.json_shapes import parse_json
from vendorwatch.util.text_files import TextFile, read_text

MAX_EXPORT_BYTES = 64 * MEGABYTE
_AT_THE_TOP = r"\A(?!.*\}\s*\n\s*\{)\s*\{[^\[]*"  # of one object, and in no list
_MONITORS: dict[str, tuple[str, Callable[[Any, str, Importing], Evidence]]] = {
    "Upptime": (r'"dailyMinutesDown"\s*:', upptime.read_summary),
    "UptimeRobot": (
        rf'{_AT_THE_TOP}"stat"\s*:\s*"fail"|\A(?=.*"stat").*"monitors"|"friendly_name".*"logs"',
        uptimerobot.read_monitors,
    ),
    "Prometheus": (
        rf'"resultType"\s*:|{_AT_THE_TOP}"errorType"\s*:|"metric"\s*:\s*\{{.*"values"',
        prometheus.read_reply,
    ),
}


def read_monitor_export(path: Path, job: Importing) -> tuple[str, Evidence] | None:
    """The monitor's name and its evidence, if the file is one monitor's own JSON."""
    file = TextFile(path, MAX_FILE_BYTES, job.options.choices.encoding)
    if not file.is_text or not file.head.lstrip().startswith(("{", "[")):
        return None
    for name, (mark, read) in _MONITORS.items():
        if re.search(mark, file.head[:8000], re.DOTALL):
            text = read_text(path, MAX_EXPORT_BYTES, file.encoding)
            return name, read(parse_json(text, path), str(path), job)
    return None
