"""Reading the files that the deployments are made of."""

import re
import tomllib

from ruamel.yaml import YAML

from testbed.programs import require
from testbed.project import ROOT

INFRA = ROOT / "infra"


def read_yaml(path):
    return YAML(typ="safe").load(path)


def pyproject():
    return tomllib.loads((ROOT / "pyproject.toml").read_text())


def wheel_packages():
    return pyproject()["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def instructions(keyword):
    """What follows each use of the keyword in the Dockerfile."""
    text = (INFRA / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{keyword} (.*)", text, re.MULTILINE)


def tool(name):
    return require(name, ROOT / ".ci" / "infra" / "bin")
