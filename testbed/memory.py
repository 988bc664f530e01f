"""Running a command with a cap on its memory."""

import subprocess

from testbed.project import COMMAND

_CAP_KIB = 500 * 1024


def run_capped(*arguments):
    # The numerical library would reserve memory for each of the machine's cores.
    shell = ["sh", "-c", f'ulimit -d {_CAP_KIB} && OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    command = [*shell, *COMMAND, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)
