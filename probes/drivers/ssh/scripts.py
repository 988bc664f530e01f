"""The shell scripts that make sandboxes of folders and processes on a Linux machine.

Each runs in the driver's `folder`. `sandboxes/NAME` is a link to the sandbox's workspace, and
every process of the sandbox carries its name in the environment.
"""

from shlex import quote

GONE = "vw-gone"
_MARK = "VENDORWATCH_SSH_SANDBOX"


def create(name: str, workspace: str, seconds: int) -> str:
    # The timer is the lifetime that a vendor would keep. It ends with the sandbox.
    timer = f"sleep {seconds}; exec env -u {_MARK} sh -c {quote(destroy(name))}"
    return (
        f"mkdir -p sandboxes workspaces/{workspace} &&"
        f" ln -s ../workspaces/{workspace} sandboxes/{name} || exit\n"
        f"{_MARK}={name} nohup sh -c {quote(timer)} </dev/null >/dev/null 2>&1 &\n"
        "uname -sr; nproc; df -Pk . | { read -r _; read -r _ size _; echo $size; }"
    )


def run(name: str, command: str) -> str:
    return (
        f"cd -P sandboxes/{name} 2>/dev/null || {{ printf {GONE} >&2; exit 1; }}\n"
        f"{_MARK}={name} sh -c {quote(command)}"
    )


def kill(name: str) -> str:
    return (
        f"rm -f sandboxes/{name}\n"
        f"while found=$(grep -lsF {_MARK}={name} /proc/[0-9]*/environ | cut -d/ -f3);"
        ' [ -n "$found" ]; do kill -9 $found 2>/dev/null; done; :'
    )


def destroy(name: str) -> str:
    return f"{kill(name)}\n{release(name)}"


def release(workspace: str) -> str:
    return f"rm -rf workspaces/{workspace}"


LIST = "ls sandboxes 2>/dev/null; :"
