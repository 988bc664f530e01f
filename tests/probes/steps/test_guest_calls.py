import ast
import sys
from pathlib import Path

import pytest

import probes.guest
from probes.deadline import Deadline
from probes.drivers.base import ExecResult, Sandbox
from probes.faults import OurFault, VendorFault
from probes.guest.checkpoints import write
from probes.steps.guest_calls import Guest


@pytest.mark.parametrize(
    "path", sorted(Path(probes.guest.__file__).parent.glob("*.py")), ids=lambda path: path.name
)
def test_guest_programs_need_only_the_standard_library_of_python_3_8(path):
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            for module in modules:
                ours = module.startswith("probes.guest.")
                assert ours or module.split(".")[0] in sys.stdlib_module_names


@pytest.mark.parametrize(
    ("reply", "blamed"),
    [
        ('{"result": "text"}', VendorFault),
        ('{"result": [[1], NaN]}', VendorFault),
        ("[" * 100_000, VendorFault),
        ("null", VendorFault),
        ('{"code": "EIO", "error": "Input/output error"}', VendorFault),
        ('{"code": "EROFS", "error": "Read-only file system"}', OurFault),
        ('{"code": "MemoryError", "error": ""}', OurFault),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_reply_is_not_trusted(monkeypatch, reply, blamed):
    class Answering:
        def exec(self, *arguments):
            return ExecResult(0, f"Welcome!\nMARK{reply}\n".encode(), b"")

    monkeypatch.setattr("secrets.token_hex", lambda size: "MARK")
    with pytest.raises(blamed):
        Guest(Answering(), Sandbox("box"), Deadline(5)).call(write, "folder", 0, 1, 1)
