# forgeline's settings; settings.md, in /usr/share/doc/forgeline, has them all. Check an edit with:
#   sudo -u forgeline CONFIG_FILE=/etc/forgeline/config.yaml forgeline check-config

# At least one of these. No token goes here: each caller sends their own.
#gocd_base_url: https://gocd.example.com
#forgejo_base_url: https://git.example.com

# This machine alone. Before others can reach it, give it a certificate, or a proxy that has one.
listen_addr: 127.0.0.1:8443
#tls_cert_file: /etc/forgeline/certs/fullchain.pem
#tls_key_file: /etc/forgeline/certs/key.pem
#allowed_hosts: [mcp.example.com]

# readonly, actions or full.
toolset: readonly
#policy: ["pipeline:prod-*=readonly"]
#confirm_destructive: true

# The log goes to the journal unless a file is named.
#log_file: /var/log/forgeline/forgeline.log
#metrics_path: /metrics

# Turns on the account page and read-only credentials.
#account_database_url: sqlite:///var/lib/forgeline/accounts.db
# With it, lets hosts sign in with OAuth.
#public_url: https://mcp.example.com
