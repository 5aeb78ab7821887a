global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # List every replica, not a load balancer: each has series of its own.
  - job_name: preemptd
    authorization:
      # A token with the viewer role. The file is read on every scrape.
      credentials_file: /run/preemptd/viewer.token
    static_configs:
      - targets: [preemptd:8080]
