"""Keeps the config's secrets out of anything that is stored or shown."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from vendorwatch.words import one_line

# Masking anything shorter would garble ordinary words and numbers.
_SHORTEST_SECRET = 5


class Scrubber:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {
            spelling
            for secret in secrets
            if len(secret) >= _SHORTEST_SECRET
            for spelling in (secret, secret.strip(), quote(secret, safe=""))
        }
        self._secrets = sorted(filter(None, spellings), key=len, reverse=True)

    def scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def clean(self, outside_text: object, limit: int = 500) -> str:
        """One bounded line with no secret in it. Cut last, so that no half secret is left."""
        return one_line(self.scrub(str(outside_text)), limit)

    @contextmanager
    def scrubbing_errors(self) -> Iterator[None]:
        """Masks secrets in an exception, and in its causes, before a traceback can show them."""
        try:
            yield
        except Exception as raised:
            error: BaseException | None = raised
            while error:
                error.args = tuple(self.scrub(a) if isinstance(a, str) else a for a in error.args)
                error = error.__cause__ or error.__context__
            raise

    def __repr__(self) -> str:
        return "Scrubber(...)"
