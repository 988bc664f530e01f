"""Whose fault it is when a platform's command-line client fails."""

import re

from probes.drivers.base import ExecResult
from probes.drivers.script_errors import complaint, died_of_a_bug
from probes.faults import Fault, OurFault, SandboxGone, Unreachable, excerpt

_SYSEXITS = {64, 77, 78}  # usage, permission and configuration
_OUR_EXIT_CODES = _SYSEXITS | {126, 127}  # a shell's "cannot run" and "not found"
_REFUSAL = re.compile(
    rb"(?<![\w./:-])(40[123]|429)(?![\w./-])|unauthori[sz]ed|unauthenticated|forbidden"
    rb"|permission denied|access denied|authentication (failed|required)|not logged in|quota"
    rb"|(invalid|missing|expired|bad) (api[ _-]?key|token|credentials)|token (has )?expired"
    rb"|rate.?limit|too many requests|payment required|^usage:|unknown (flag|option|command)",
    re.IGNORECASE | re.MULTILINE,
)
# How curl, Go, Node and Python complain of our trust store and of our proxy.
_OUR_WAY_OUT = re.compile(
    rb"x509:|ssl certificate|certificate.(verif|has.expired)|(self.signed|issuer|peer).cert"
    rb"|proxyconnect|proxy ?error|proxy authentication|(resolve|connect to) proxy"
    rb"|tunnel (connection )?failed|from proxy after",
    re.IGNORECASE,
)
_GONE = re.compile(
    rb"not ?found|no such (?!host)|does not exist|already (gone|deleted)|unknown sandbox",
    re.IGNORECASE,
)
# What a client may miss on this machine, while the sandbox runs on.
_SOMETHING_LOCAL = re.compile(
    rb"file|directory|module|command|executable|config|profile|context|credential|token|key",
    re.IGNORECASE,
)
_MACHINE = rb"(sandbox|container|instance|machine|pods?|vm)"
_MACHINE_GONE = re.compile(
    rb"(no such|unknown) %b\b|\b%b( \S+)? (was |is )?(not found|not running|does not exist)"
    % (_MACHINE, _MACHINE),
    re.IGNORECASE,
)


def _refused_us(result: ExecResult) -> bool:
    """Whether the client complains of our key, our quota, our way out or how it was called."""
    said = complaint(result.stderr)
    return bool(_REFUSAL.search(said) or _OUR_WAY_OUT.search(said))


def fault_for_exec(result: ExecResult) -> Fault | None:
    """The client's own failure, where it can be told from that of the command it ran."""
    if not result.exit_code or result.stdout:
        return None
    if result.exit_code in _SYSEXITS or _refused_us(result):
        return fault_for_exit("exec", result)
    if _MACHINE_GONE.search(complaint(result.stderr)):
        return SandboxGone(excerpt(result.stderr))
    return None


def says_gone(result: ExecResult, name: str) -> bool:
    """Whether it is the sandbox or workspace called `name` that the client did not find."""
    if _is_ours(result):
        return False
    lines = filter(_GONE.search, complaint(result.stderr).splitlines())
    return any(name.encode() in line or not _SOMETHING_LOCAL.search(line) for line in lines)


def fault_for_exit(verb: str, result: ExecResult) -> Fault:
    detail = excerpt(complaint(result.stderr) or result.stdout)
    cause = f"`{verb}` exited with {result.exit_code}" + (f": {detail}" if detail else "")
    if _is_ours(result) or died_of_a_bug(result.stderr):
        return OurFault(cause)
    # A client does not say whether the vendor ever answered, so the controls get a say.
    return Unreachable(cause)


def _is_ours(result: ExecResult) -> bool:
    killed_here = result.exit_code < 0
    return killed_here or result.exit_code in _OUR_EXIT_CODES or _refused_us(result)
