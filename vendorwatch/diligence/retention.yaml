# What each vendor says that it keeps, and for how long. A rule that was not found is left out.
# The longest run and OpenAI's idle limit depend on the driver's settings, and come from there.
blaxel:
  idle_limit: 15s
  when_idle: pause
  pause_keeps: memory
  source: Blaxel's docs, December 2026
daytona:
  pause_keeps: memory
  source: Daytona's SDK, December 2026
e2b:
  idle_limit: unlimited
  pause_keeps: memory
  pause_limit: unlimited
  source: E2B's SDK and source, December 2026
gke: &kubernetes
  idle_limit: unlimited
  longest_run: unlimited
  pause_keeps: nothing
  volume_limit: unlimited
  source: how Kubernetes treats pods and volume claims
kubernetes: *kubernetes
local:
  idle_limit: unlimited
  longest_run: unlimited
  pause_keeps: memory
  pause_limit: unlimited
  volume_limit: unlimited
  source: the local driver
modal:
  idle_limit: unlimited
  pause_keeps: nothing
  source: Modal's SDK, December 2026
nirvana: *kubernetes
openai:
  pause_keeps: nothing
  source: OpenAI's docs, December 2026
space:
  idle_limit: 6h
  when_idle: pause
  pause_keeps: memory
  source: SPACE's docs, December 2026
steel:
  idle_limit: unlimited
  pause_keeps: nothing
  volume_limit: 30d  # a profile, from its last use
  source: Steel's docs, August 2026
