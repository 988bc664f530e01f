"""A vendor's status page: where it is, and which of its incidents count."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from probes.durations import Duration
from probes.observation import Layer
from probes.settings import Settings, problem_at, unknown_name
from probes.urls import HttpUrl
from vendorwatch.config.names import ONE_OR_MANY

Impact = Literal["none", "minor", "major", "critical", "unrated"]
Names = Annotated[tuple[str, ...], ONE_OR_MANY]

PRESETS: dict[str, dict[str, Any]] = {
    "aws": {"url": "https://health.aws.amazon.com/health/status"},
    "blaxel": {"url": "https://status.blaxel.ai"},
    "daytona": {"url": "https://status.app.daytona.io/index.json"},
    "e2b": {"url": "https://status.e2b.dev"},
    "gke": {
        "url": "https://status.cloud.google.com/incidents.json",
        "components": ["Google Kubernetes Engine"],
    },
    "modal": {"url": "https://status.modal.com/index.json"},
    "openai": {"url": "https://status.openai.com"},
    "steel": {"url": "https://status.steel.dev"},
}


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
        if name not in PRESETS:
            raise problem_at("preset", message=unknown_name("preset", name, list(PRESETS)))
        return PRESETS[name] | values

    @field_validator("every")
    @classmethod
    def _is_polite(cls, every: timedelta) -> timedelta:
        if every < timedelta(minutes=5):
            raise ValueError("must be 5m or more")
        return every
