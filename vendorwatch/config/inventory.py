"""What a run depends on, and the rules by which a vendor keeps it."""

from typing import Annotated, Literal

from pydantic import Field

from probes.durations import Duration
from probes.settings import Settings
from vendorwatch.config.names import ONE_OR_MANY

Place = Literal["memory", "disk", "volume", "outside"]
Hazard = Literal["pause", "idle", "crash"]

HAZARDS: tuple[Hazard, ...] = ("pause", "idle", "crash")


class Dependency(Settings):
    kind: Literal["files", "cookies", "memory", "tool_calls", "approvals", "credentials"]
    needed_for: Duration = Field(alias="for")
    kept_in: Place | None = None
    through: Annotated[tuple[Hazard, ...], ONE_OR_MANY, Field(min_length=1)] = HAZARDS

    @property
    def place(self) -> Place:
        on_disk = self.kind in ("files", "cookies", "credentials")
        return self.kept_in or ("disk" if on_disk else "memory")
