"""Each public name of a release still imports from where it was, and takes the same arguments."""

import ast
import inspect
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

import vendorwatch_compat
from testbed.project import ROOT

pytestmark = pytest.mark.slow

RELEASED = {
    module: names
    for module, *names in map(
        str.split, Path(__file__).with_name("python_names.txt").read_text().splitlines()
    )
}
# It wrapped `dagster dev`, and was removed, not moved.
REMOVED = "vendorwatch.cli.dagster_session"


@pytest.mark.parametrize("module", [name for name in RELEASED if name != REMOVED])
def test_what_was_released_can_be_imported_and_called_as_before(module, project):
    project.save()  # for the definitions
    imported = import_module(module)
    for entry in RELEASED[module]:
        name, is_function, parameters = entry.removesuffix(")").partition("(")
        found = getattr(imported, name)
        if is_function:
            then = [each for each in parameters.split(",") if each]
            now = inspect.signature(found).parameters.values()
            named = [p for p in now if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
            assert [each.name for each in named[: len(then)]] == then, name
            assert all(each.default is not each.empty for each in named[len(then) :]), name


def test_a_program_for_the_release_still_measures_and_claims(project):
    project.set_clock("2026-07-02T00:00:00Z")
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))
    deployment = project.open()
    passes, compliance = (
        import_module("vendorwatch.passes"),
        import_module("vendorwatch.compliance"),
    )
    june, _ = passes.windows_of(deployment, "acme", "uptime", None)
    assessment = compliance.assess(deployment, vendor="acme", name="uptime", window=june)
    [claim] = passes.prepare_contract(deployment, "acme", "uptime")
    contract = deployment.config.vendor("acme").contracts["uptime"]
    replay = import_module("vendorwatch.contracts.replay").replay
    [replayed] = replay(deployment, "acme", "other", contract, june.first_day, june.last_day)
    assert (assessment.statement.downtime, claim.amount) == (3_600_000, "1200.00")
    assert (replayed.contract, replayed.statement.credit) == ("other", claim.money)


def test_an_old_path_gives_the_same_objects_to_pickle_and_to_mock():
    new = import_module("vendorwatch.util.instants")
    assert pickle.loads(b"cvendorwatch.instants\niso\n.") is new.iso
    with mock.patch("vendorwatch.instants.iso", str):
        assert new.iso is str
    assert new.iso(0) == "1970-01-01T00:00:00Z"


@pytest.mark.parametrize(
    "program",
    [
        "from probes.http import *; HttpProbe",
        "import vendorwatch.evidence.imports.monitors.upptime as m; m.read_summary",
        "from vendorwatch.evidence import schema; schema.claims",
    ],
)
def test_an_old_path_works_as_a_programs_first_import(program):
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)


def test_nothing_of_ours_imports_by_an_old_path():
    def is_old(module, name):
        return (
            name in vendorwatch_compat.NAMES.get(module, ())
            or module in vendorwatch_compat.MODULES
            or f"{module}.{name}" in vendorwatch_compat.MODULES
        )

    found = [
        f"{path}: {alias.name}"
        for path in ROOT.glob("[!.]*/**/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if is_old(getattr(node, "module", None) or alias.name, alias.name)
    ]
    assert found == []
