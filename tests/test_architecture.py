"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
from graphlib import TopologicalSorter

import grimp
import pytest

from probes.registry import PROBES, vendors
from testbed.project import ROOT
from vendorwatch.sla.measures import MEASURES

PACKAGES = ("probes", "vendorwatch", "assets", "sensors", "dagster_project")


@pytest.fixture(scope="module")
def nodes():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_text()))]


def test_no_files_import_each_other_in_a_circle():
    """Imports count wherever they stand: in a function, or under TYPE_CHECKING."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_nothing_tests_the_name_of_a_measure_a_probe_or_a_vendor(nodes):
    names = {*MEASURES, *PROBES, *vendors()}
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes
        if isinstance(node, ast.Compare)
        and getattr(node.left, "attr", None) in ("kind", "measure")
        and names & {getattr(each, "value", None) for each in ast.walk(node)}
        and path.name != "inventory.py"  # whose kinds are of state, such as files and cookies
    ]
    assert found == []


def test_only_the_clock_decides_what_its_doubt_stops(nodes):
    users = {
        path.name
        for path, node in nodes
        if "doubted_step" in (getattr(node, "id", None), getattr(node, "attr", None))
    }
    assert users == {"clock.py", "monitoring.py", "own_health.py"}  # the last two report it
