# Try this file with "cdc check", then start it with "cdc run". Paths are relative to it.

# Where the log and the checkpoints are kept. With no disk, put "name: shop" in its place.
directory: data

source:
  type: @type@
  url: '@url@'
  user: '@user@'
  @password@password: ${CDC_PASSWORD}

# What is captured. A pattern also takes the tables that come later.
tables:
  - @tables@
  # - {table: @schema@.customers, columns: [id, name]}
# exclude: [@schema@.schema_migrations]

# Each instance delivers the log to one sink, at its own pace.
instances:
  lake:
    sink: {type: file, format: avro, directory: out}     # or jsonl, delimited, xml
  # replica:
  #   sink: {type: jdbc, url: "jdbc:postgresql://localhost:5432/copy", user: cdc}
  # events:
  #   include: [@schema@.orders]
  #   sink: {type: kafka, properties: {bootstrap.servers: "localhost:9092"}}

# log: {retention: 7d, maxSize: 100GB}
# metrics: {port: 9480}                                  # the status page, /metrics and /health, on loopback
