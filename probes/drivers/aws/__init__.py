"""Amazon Web Services. It has no driver."""

from probes.drivers.profile import Profile

PROFILE = Profile(status_page={"url": "https://health.aws.amazon.com/health/status"})
