"""A C program of many modules, built so that it can take up its work after a crash."""

from __future__ import annotations

import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from probes.guest.checkpoints import checksum, commit

STEPS = 40


class Progress(NamedTuple):
    compiled: dict[int, float]  # seconds, by module
    complete: bool


def constants(module: int) -> list[int]:
    return [int(checksum(f"{module} {step}".encode()), 16) | 1 for step in range(STEPS)]


def compile_up_to(folder: str, count: int, seconds: float) -> Progress:
    """Compiles those of the first `count` modules that have no sound object file."""
    ends, sound = time.monotonic() + seconds, _sound_objects(folder)
    compiled: dict[int, float] = {}
    for module in sorted(set(range(count)) - set(sound)):
        started = time.monotonic()
        if compiled and started > ends:
            return Progress(compiled, False)
        steps = "".join(f"x = (x ^ (x >> 29)) * {factor}u;\n" for factor in constants(module))
        output = Path(folder, "output")
        _cc(f"uint64_t m{module}(uint64_t x) {{\n{steps}return x;\n}}", ["-c", "-o", str(output)])
        code = output.read_bytes()
        commit(Path(folder, f"{module}.{checksum(code)}.o"), code)
        compiled[module] = time.monotonic() - started
    return Progress(compiled, True)


def link_and_run(folder: str, count: int) -> str:
    calls = "".join(f"uint64_t m{n}(uint64_t); x = m{n}(x);\n" for n in range(count))
    main = f'int main(void) {{ uint64_t x = 1;\n{calls}printf("%016" PRIx64, x); return 0; }}'
    program = Path(folder, "program").resolve()
    _cc(main, ["-x", "none", *map(str, _sound_objects(folder).values()), "-o", str(program)])
    return subprocess.run([program], capture_output=True).stdout[:32].decode("latin-1")


def _sound_objects(folder: str) -> dict[int, Path]:
    """An object file's name holds its module and its checksum."""
    return {
        int(path.name.split(".")[0]): path
        for path in Path(folder).glob("*.*.o")
        if path.name.split(".")[1] == checksum(path.read_bytes())
    }


def _cc(source: str, arguments: list[str]) -> None:
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if compiler is None:
        raise RuntimeError("the image has no C compiler")
    text = f"#include <inttypes.h>\n#include <stdio.h>\n{source}\n"
    command = [compiler, "-O2", "-pipe", "-x", "c", "-", *arguments]
    ended = subprocess.run(command, input=text, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(ended.stderr[-200:])
