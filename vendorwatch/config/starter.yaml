version: 1

# Who signs the claims, and where vendors reply.
# customer: {name: Acme Robotics, contact: sre@acme.example}

# Without Slack, alerts go to the log and the UI.
# slack: {token: "${SLACK_BOT_TOKEN}", channel: C0123456789}

# Sites that do not depend on your vendors. If they fail too, the fault is not the vendor's.
# controls: ["https://www.acme.example/"]

vendors:
  this-machine:                    # a stand-in that works as it is; replace it with a real vendor
    # account: "4711-0815"         # as the vendor knows you; it goes into claims
    driver: {kind: local}
    probes:
      lifecycle: {every: 1m}
      fsync: {every: 1h}
      # api: {kind: http, url: "https://api.vendor.example/health", every: 15s, timeout: 5s}
    contracts:
      uptime:
        evidence: [lifecycle]
        commitment: 99.9
        timezone: UTC
        # With no credits this is an objective: it is measured and alerts, and makes no claim.
        # credits: [{below: 99.9, percent: 10}, {below: 99, percent: 25}]
        # fee: 12000 USD
        # deadline: {days_after_window: 30}
        # filing: {channel: email, to: billing@vendor.example, smtp: "${SMTP_URL}"}
