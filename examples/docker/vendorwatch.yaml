# Containers on a Docker engine, through the `command` driver. Pull the image first.
version: 1
vendors:
  docker:
    driver:
      kind: command
      create: [docker, run, --detach, --init, --name, "{name}", --label, vendorwatch=canary,
               --volume, "{workspace}:/workspace", --workdir, /workspace,
               "python:3.13-slim", sleep, "{lifetime}"]
      find: [docker, ps, --all, --quiet, --no-trunc, --filter, "name=^{name}$"]
      exec: [docker, exec, --interactive, "{id}", sh, -c]
      pause: [docker, pause, "{id}"]
      resume: [docker, unpause, "{id}"]
      crash: [docker, kill, "{id}"]
      destroy: [docker, rm, --force, "{id}"]
      release: [docker, volume, rm, --force, "{workspace}"]
      crash_kind: process_kill            # the host's page cache lives on
      storage_promise: survives_replacement
      image: "python:3.13-slim"
    probes:
      lifecycle: {every: 1m}
      fsync: {every: 1h}
      crash_resume: {every: 6h}
