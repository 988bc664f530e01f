# XO's API can create a workspace but not delete one, so a canary must never create one.
# Make a workspace yourself, log in with `xo coder login`, and put its name in place of `canary`.
# The canaries then run in folders there. They measure that workspace, not XO's provisioning.
version: 1
vendors:
  xo:
    driver:
      kind: command
      create: [./xo-sandbox, canary, create, "{name}", "{workspace}"]
      find: [./xo-sandbox, canary, find, "{name}"]
      exec: [./xo-sandbox, canary, exec, "{id}"]
      destroy: [./xo-sandbox, canary, destroy, "{id}"]
      release: [./xo-sandbox, canary, release, "{workspace}"]
      storage_promise: survives_replacement
    probes:
      lifecycle: {every: 5m}
      fsync: {every: 1h}
