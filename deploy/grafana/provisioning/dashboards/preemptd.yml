apiVersion: 1
providers:
  - name: preemptd
    type: file
    options:
      path: /etc/grafana/dashboards
