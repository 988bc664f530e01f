import os

from hypothesis import settings

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    DAGSTER_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
    GX_ANALYTICS_ENABLED="false",
)
for name in list(os.environ):
    if name.upper().endswith("_PROXY") or name.startswith(("VENDORWATCH_", "DAGSTER_HOME")):
        del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
