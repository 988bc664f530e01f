"""Whose fault it is when a platform's command-line client fails."""

import re

from probes.drivers.base import ExecResult
from probes.faults import Fault, OurFault, SandboxGone, Unreachable, excerpt

# Usage, permission and configuration from sysexits.h; then a shell's "cannot run" and "not found".
_OUR_EXIT_CODES = {64, 77, 78, 126, 127}
_REFUSAL = re.compile(
    rb"(?<![\w./:-])(40[123]|429)(?![\w./-])|unauthori[sz]ed|unauthenticated|forbidden"
    rb"|permission denied|access denied|authentication (failed|required)|not logged in|quota"
    rb"|(invalid|missing|expired|bad) (api[ _-]?key|token|credentials)|token (has )?expired"
    rb"|rate.?limit|too many requests|payment required|^usage:|unknown (flag|option|command)",
    re.IGNORECASE | re.MULTILINE,
)
_GONE = re.compile(
    rb"not ?found|no such (?!host)|does not exist|already (gone|deleted)|unknown sandbox",
    re.IGNORECASE,
)
_MACHINE = rb"(sandbox|container|instance|machine|pods?|vm)"
_MACHINE_GONE = re.compile(
    rb"(no such|unknown) %b\b|\b%b( \S+)? (was |is )?(not found|not running|does not exist)"
    % (_MACHINE, _MACHINE),
    re.IGNORECASE,
)


def _refused_us(result: ExecResult) -> bool:
    """Whether the client complains of our key, our quota or the way it was called."""
    return bool(_REFUSAL.search(result.stderr[-4096:]))


def fault_for_exec(result: ExecResult) -> Fault | None:
    """The client's own failure, where it can be told from that of the command it ran."""
    if not result.exit_code or result.stdout:
        return None
    if _refused_us(result):
        return fault_for_exit("exec", result)
    if _MACHINE_GONE.search(result.stderr[-4096:]):
        return SandboxGone(excerpt(result.stderr))
    return None


def says_gone(result: ExecResult) -> bool:
    return not _is_ours(result) and bool(_GONE.search(result.stderr[-4096:]))


def fault_for_exit(verb: str, result: ExecResult) -> Fault:
    detail = excerpt(result.stderr or result.stdout)
    cause = f"`{verb}` exited with {result.exit_code}" + (f": {detail}" if detail else "")
    # A client does not say whether the vendor ever answered, so the controls get a say.
    return OurFault(cause) if _is_ours(result) else Unreachable(cause)


def _is_ours(result: ExecResult) -> bool:
    killed_here = result.exit_code < 0
    return killed_here or result.exit_code in _OUR_EXIT_CODES or _refused_us(result)
