"""Telling a script that died of its own bug from one that passes on a vendor's failure."""

import re

_TAIL_BYTES = 4096
_LAST_WORDS = re.compile(
    rb"Traceback \(most|^ +File \".*\", line \d|Fatal Python error|SyntaxError"  # Python
    rb"|^\s+at .*:\d+\)?$|^\s+from \S+:\d+:in |^\S+:\d+:in "  # JavaScript, Java, Ruby
    rb"|^panic: |^thread '.*panicked at "  # Go, Rust
    rb"|^[^:\n]+: line \d+: |^\S+: \d+: "  # bash, dash
    rb"|^jq: (parse )?error",
    re.MULTILINE,
)
# The lines of a stack trace quote source code, which may mention anything.
_FRAME = re.compile(rb"^[ \t]+(File \".*(\n[ \t]{4,}.*)*|at .*|from \S+:\d+.*)\n?", re.MULTILINE)
_VENDORS_TROUBLE = re.compile(
    rb"\b(http( error|/[\d.]+)?|status( code)?|error( code)?|code)[ :=]+5\d\d\b"
    rb"|\b5\d\d server error|internal server error|bad gateway|service unavailable"
    rb"|gateway time-?out|connection (refused|reset|aborted|timed out)|(read|connect) timed out"
    rb"|urlopen error timed out|remote end closed|name or service not known"
    rb"|failure in name resolution|\b(ECONNREFUSED|ECONNRESET|ETIMEDOUT)\b",
    re.IGNORECASE,
)
_NEVER_THE_VENDORS = re.compile(
    rb"^(Key|Name|Type|Attribute|Index|Import|ModuleNotFound|UnboundLocal|Reference|Syntax)Error\b"
    rb"(?!: fetch failed)",
    re.MULTILINE,
)


def complaint(stderr: bytes) -> bytes:
    """The end of standard error, without the frames of a stack trace."""
    return _FRAME.sub(b"", stderr[-_TAIL_BYTES:])


def died_of_a_bug(stderr: bytes) -> bool:
    """Whether an interpreter ended the script, for anything but a 5xx or a failed connection."""
    if not _LAST_WORDS.search(stderr[-_TAIL_BYTES:]):
        return False
    said = complaint(stderr)
    return bool(_NEVER_THE_VENDORS.search(said)) or not _VENDORS_TROUBLE.search(said)
