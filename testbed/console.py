"""The installed `vendorwatch` command, run as a process in a folder with a config of its own."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    peak_mib: float

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


class Console:
    def __init__(self, folder, **vendors):
        self.folder = folder
        (folder / "vendorwatch.yaml").write_text(json.dumps({"version": 1, "vendors": vendors}))

    def start(self, *arguments, **options):
        command = [Path(sys.executable).with_name("vendorwatch"), *map(str, arguments)]
        ours = {k: v for k, v in os.environ.items() if not k.startswith("VENDORWATCH_")}
        return subprocess.Popen(
            command, cwd=self.folder, env=ours, stdin=subprocess.DEVNULL, **options
        )

    def run(self, *arguments):
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            process = self.start(*arguments, stdout=stdout, stderr=stderr)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            stdout.seek(0), stderr.seek(0)
            return Finished(
                process.returncode, stdout.read(), stderr.read(), usage.ru_maxrss / 1024
            )

    def probe(self, vendor, series):
        return self.run("probe", vendor, series, "--json").json
