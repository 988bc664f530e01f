"""What a benchmark reports."""

from typing import NamedTuple


class Result(NamedTuple):
    work: str
    goal: str
    measured: str  # with the peer's figure from the same run, where there is a peer
    met: bool | None  # None for a figure that is reported beside a goal and has none itself
