"""Keeps each module and name of an earlier release importable, by the table in `moved.txt`.

Importing this package is all that it takes. Nothing that a row names is loaded until it is used.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

MODULES: dict[str, str] = {}
NAMES: dict[str, dict[str, tuple[str, str]]] = {}  # by old module, then by old name

for _row in Path(__file__).with_name("moved.txt").read_text().splitlines():
    if _row and not _row.startswith("#"):
        _old, _new, *_names = _row.split()
        NAMES.setdefault(_old, {}).update(
            (each.partition("=")[0], (_new, each.rpartition("=")[2])) for each in _names
        )
        if not _names:
            MODULES[_old] = _new


def _home(module: str, name: str) -> tuple[ModuleType, str]:
    if name in NAMES[module]:
        module, name = NAMES[module][name]
    elif module in MODULES and not name.startswith("__"):
        module = MODULES[module]
    else:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return import_module(module), name


def _look_up(module: str, name: str) -> Any:
    return getattr(*_home(module, name))


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return dir(self) if name == "__all__" else _look_up(self.__name__, name)

    def __dir__(self) -> list[str]:
        moved = dir(import_module(MODULES[self.__name__])) if self.__name__ in MODULES else []
        return [name for name in {*moved, *NAMES[self.__name__]} if not name.startswith("_")]

    def __setattr__(self, name: str, value: Any) -> None:
        """A program that replaces a function or a constant must reach the one that is used."""
        if name.startswith("__") or isinstance(value, _MovedModule):
            super().__setattr__(name, value)
        else:
            setattr(*_home(self.__name__, name), value)

    def __delattr__(self, name: str) -> None:
        delattr(*_home(self.__name__, name))


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, self.name)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        # A clone keeps the folder of a package that has moved, for its __pycache__.
        if spec is None or spec.origin is None:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        spec.loader = _WithOldNames(name, spec.origin)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


sys.meta_path.insert(0, _Finder())
