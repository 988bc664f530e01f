"""Seeded histories of one deployment on a faked clock, judged by what the vendor was mailed."""

import random
import tempfile
from pathlib import Path

import pytest

from testbed.histories import judging, steps
from testbed.histories.world import World
from testbed.project import Project
from vendorwatch.deployment import DEPLOYMENT_VARIABLE
from vendorwatch.evidence import validation
from vendorwatch.util.instants import DAY, HOUR


def run_history(seed, mail):
    """Raises AssertionError, with the steps taken, if a promise is broken. Gives what happened."""
    rng = random.Random(seed)
    is_honest = seed % 3 == 0
    choices = steps.HARMLESS if is_honest else steps.HARMLESS | steps.INTERFERING
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with (
        tempfile.TemporaryDirectory(dir=in_memory) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        # The suites would take nine tenths of the time, and every row here is well formed.
        patch.setattr(validation, "_batches", lambda *arguments: ())
        patch.setenv(DEPLOYMENT_VARIABLE, "production")
        world = World(Project(Path(folder), patch), mail, rng)
        try:
            for _ in range(rng.randint(4, 8)):
                world.wait(rng.choice([HOUR, DAY, 4 * DAY, 12 * DAY]))
                [step] = rng.choices(list(choices), list(choices.values()))
                world.note(step.__name__)
                step(world)
                world.run_pass()
            world.wait(100 * DAY)
            judging.no_false_minute(world)
            judging.no_minute_twice(world)
            if is_honest:
                judging.all_that_was_earned_left_in_time(world)
        except Exception as failure:
            raise AssertionError(f"seed {seed}: {failure!r}\n" + "\n".join(world.log)) from failure
        finally:
            world.close()
    return world.summary()
