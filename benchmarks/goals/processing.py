"""CPU time to validate, roll up and seal 240,000 imported checks, beside that of importing them.

Each side is a whole process, so both pay for starting. The second also pays for loading Great
Expectations, which is reported apart as well. Of several rounds, the median one is reported.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.goals.result import Result
from benchmarks.imports import imported, measured
from vendorwatch.archive.sealing import seal
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.rollups import rollups_over
from vendorwatch.evidence.validation import validate_new_evidence, validator
from vendorwatch.sla.spans import Span

GOAL, ROWS, ROUNDS = 4, 240_000, 7
WORK = f"Validating, rolling up and sealing {ROWS:,} imported checks, against importing them"


def measure(rounds: int = ROUNDS) -> list[Result]:
    in_order = sorted((_round() for _ in range(rounds)), key=lambda each: each[0] / each[1])
    ours, peer, stages = in_order[rounds // 2]
    loaded = ours - stages["loading Great Expectations"]
    listed = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stages.items())
    return [
        Result(
            WORK,
            f"{GOAL}× at most",
            f"{ours / peer:.1f}×: {ours:.1f} s of CPU against {peer:.1f} ({listed})",
            ours / peer <= GOAL,
        ),
        Result("The same without loading Great Expectations", "", f"{loaded / peer:.1f}×", None),
    ]


def _round() -> tuple[float, float, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        importing = imported(Path(name), "checks.csv", ROWS)
        command = [sys.executable, "-m", "benchmarks.goals.processing", f"{name}/vendorwatch.yaml"]
        processing = measured(command, Path(__file__).parents[2])
        manifest = next(Path(name).rglob("manifests/*.json"))
        parts = json.loads(manifest.read_text())["parts"]
    assert sum(part["rows"] for part in parts if part["key"].startswith("observations/")) == ROWS
    return processing.cpu, importing.cpu, json.loads(processing.printed)


def _process(config: Path) -> dict[str, float]:
    """What a pass does with new checks, and the CPU seconds of each stage."""
    stages = {}

    def timed(stage, work, *arguments):
        began = time.process_time()
        outcome = work(*arguments)
        stages[stage] = time.process_time() - began
        return outcome

    with Deployment.open(config) as deployment:
        ledger, now = deployment.ledger, deployment.now()
        timed("loading Great Expectations", validator)
        days = timed("validating", validate_new_evidence, ledger, "acme")
        rollups = timed("rolling up", rollups_over, ledger, "acme", Span(0, now))
        timed("sealing", seal, ledger, store_of(deployment), now)
    assert days == [each.day for each in rollups]
    assert sum(each.counts.get(name, 0) for each in rollups for name in ("ok", "failed")) == ROWS
    return stages


if __name__ == "__main__":
    print(json.dumps(_process(Path(sys.argv[1]))))
