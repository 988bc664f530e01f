# Written by `vendorwatch demo` each time it starts.
version: 1
customer: {name: Acme Robotics, contact: sre@acme.example}
storage: {database: "sqlite:///ledger.db", archive: archive}
dagster: {watch_every: 5m, measure_every: 2m}
controls: ["http://$site/"]
vendors:
  steady:
    account: demo-1
    driver: {kind: local}
    probes: &probes
      api: {kind: http, url: "http://$steady_api/health", every: 5s, timeout: 3s}
      tunnel: {proxy: "http://$steady_proxy", target: "http://$site", every: 3s, timeout: 2s}
      lifecycle: {every: 30s}
      fsync: {every: 1m}
      crash_resume: {every: 5m, checkpoints: 200}
    contracts: &contracts
      uptime:
        evidence: [api, tunnel, lifecycle]
        commitment: 99.999
        credits: [{below: 99.999, percent: 10}, {below: 99.9, percent: 25}]
        fee: 12000 USD
        deadline: {days_after_window: 30}
  shaky:
    account: demo-2
    driver: {kind: local, workspace: $ram_disk}
    probes:
      <<: *probes
      api: {kind: http, url: "http://$shaky_api/health", every: 5s, timeout: 3s}
      tunnel: {proxy: "http://$shaky_proxy", target: "http://$site", every: 3s, timeout: 2s}
    contracts: *contracts
