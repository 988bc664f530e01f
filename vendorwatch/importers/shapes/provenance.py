"""How a file was read, and what was guessed in that. A claim asks both before it leaves."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from vendorwatch.util.hashing import digest

_PLAIN = re.compile(r"[\w .,()/%+-]{0,40}")
_LONGEST = 500


@dataclass
class Provenance:
    """Nothing in it depends on the month, so the same monitor's next export gives the same."""

    _settings: dict[str, str] = field(default_factory=dict)
    _guesses: dict[str, str] = field(default_factory=dict)

    def note(self, name: str, value: object) -> None:
        """Something that the file's meaning depends on."""
        if value:
            self._settings[name] = str(value)

    def guess(self, code: str, phrase: str) -> None:
        """The phrase follows "in reading it, ". The code becomes part of the reading."""
        self._guesses.setdefault(code, phrase)

    @property
    def guesses(self) -> list[str]:
        return list(self._guesses.values())

    def reading(self, kind: str, clean: Callable[[str], str]) -> str:
        def shown(text: str) -> str:
            """An address or a query may hold a secret, so only its hash is kept."""
            return text if _PLAIN.fullmatch(text) and clean(text) == text else _mark(text)

        parts = [f"{shown(name)}={shown(value)}" for name, value in sorted(self._settings.items())]
        parts += (f"guessed {shown(code)}" for code in sorted(self._guesses))
        text = "; ".join([kind, *parts])
        return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 20]}… {_mark(text)}"


def systems_in(reading: str | None) -> dict[str, str]:
    """Whose rows a reading took: the value of each column that was chosen by, or had only one."""
    settings = (part.partition("=") for part in (reading or "").split("; "))
    chosen = ((name, value) for name, _, value in settings if name.startswith("where "))
    return {name.removeprefix("where "): value for name, value in chosen}


def _mark(text: str) -> str:
    return "#" + digest(ascii(text))[:12]
