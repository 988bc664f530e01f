# In Slack: Your Apps, Create New App, From a manifest. Then install it and invite it to the channel.
display_information:
  name: vendorwatch
  description: Vendor outages, SLA breaches and credit claims
features:
  bot_user:
    display_name: vendorwatch
    always_online: false
oauth_config:
  scopes:
    bot:
      - chat:write
      # After a lost reply, vendorwatch looks for its post before it sends it again.
      - channels:history
      - groups:history
settings:
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
