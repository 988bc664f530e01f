"""Settings that fall back on the variables that a vendor's own tools read."""

import os
from typing import Annotated, Any

from pydantic import AfterValidator, Field, SecretStr


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("a key has no spaces, line breaks or accents; copy it again")
    return SecretStr(text)


Key = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]


def from_environment(variable: str, otherwise: str | None = None) -> Any:
    return Field(
        default_factory=lambda: os.environ.get(variable, "").strip() or otherwise,
        validate_default=True,
        json_schema_extra={"variable": variable},
    )


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""
