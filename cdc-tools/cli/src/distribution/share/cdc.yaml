# An example for wakeline.service. docs/configuration.md lists every key. Try your copy with "cdc check".
directory: /var/lib/wakeline/data

source:
  type: postgres
  url: jdbc:postgresql://localhost:5432/shop
  user: cdc
  password: ${CDC_PASSWORD}

tables:
  - public.*

log: {retention: 7d, maxSize: 100GB}

# The status page, /metrics and /health, on loopback.
metrics: {port: 9480}

instances:
  lake:
    sink: {type: file, format: avro, directory: /var/lib/wakeline/out}
