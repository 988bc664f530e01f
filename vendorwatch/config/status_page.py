"""A vendor's status page: where it is, and which of its incidents count."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from probes.durations import Duration
from probes.observation import Layer
from probes.registry import profile_of, vendors
from probes.settings import Settings, problem_at, unknown_name
from probes.urls import HttpUrl
from vendorwatch.config.names import ONE_OR_MANY

Impact = Literal["none", "minor", "major", "critical", "unrated"]
Names = Annotated[tuple[str, ...], ONE_OR_MANY]


def _preset(vendor: str) -> Mapping[str, object]:
    profile = profile_of(vendor)
    return profile.status_page if profile else {}


class StatusPage(Settings):
    preset: str | None = None
    url: HttpUrl | None = None
    every: Duration = timedelta(hours=1)
    impacts: Annotated[tuple[Impact, ...], ONE_OR_MANY] = ("major", "critical")
    components: Names = ()
    regions: Names = ()
    layers: dict[Layer, Names] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _start_from_the_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not isinstance(name := values.get("preset"), str):
            return values
        if not (preset := _preset(name)):
            presets = [each for each in vendors() if _preset(each)]
            raise problem_at("preset", message=unknown_name("preset", name, presets))
        return {**preset, **values}

    @field_validator("every")
    @classmethod
    def _is_polite(cls, every: timedelta) -> timedelta:
        if every < timedelta(minutes=5):
            raise ValueError("must be 5m or more")
        return every
