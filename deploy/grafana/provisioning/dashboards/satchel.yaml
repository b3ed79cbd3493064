apiVersion: 1
providers:
  - {name: satchel, type: file, options: {path: /etc/grafana/dashboards}}
