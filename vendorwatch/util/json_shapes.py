"""Checking other programs' JSON against the shape that we expect of it."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, GetPydanticSchema, TypeAdapter, ValidationError
from pydantic_core.core_schema import no_info_after_validator_function

from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import one_line
from vendorwatch.util.instants import Instant, instant_of
from vendorwatch.util.json_nesting import refuse_deep_nesting

Shape = TypeVar("Shape")

_EARLIEST, _LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def plausible_instant(moment: datetime) -> Instant:
    if not _EARLIEST <= moment < _LATEST:
        raise ValueError(f"the year {moment.year} cannot be right")
    return instant_of(moment)


# ISO 8601 with a zone, or seconds since 1970.
Time = Annotated[
    Instant,
    GetPydanticSchema(
        lambda _, handler: no_info_after_validator_function(
            plausible_instant, handler.generate_schema(AwareDatetime)
        )
    ),
]


def shaped(shape: type[Shape], document: Any, place: object) -> Shape:
    try:
        return TypeAdapter(shape).validate_python(document)
    except ValidationError as failure:
        error = failure.errors()[0]
        path = one_line(".".join(map(str, error["loc"])))
        raise InputError(f"{place}: {path + ': ' if path else ''}{error['msg']}") from None


def parse_json(text: str, place: object) -> Any:
    refuse_deep_nesting(text, place)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = "; is it cut off?" if not text.rstrip().endswith(("]", "}")) else ""
        raise InputError(f"{place}, line {error.lineno}: not JSON ({error.msg}){cut}") from None
    except ValueError:
        raise InputError(f"{place}: the JSON has a huge number") from None
