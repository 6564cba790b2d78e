"""Prints the first message of each topic as JSON, with kcat and Apache Avro's Python library alone."""

import io
import json
import subprocess
import sys

import avro.io
import avro.schema

broker, *topics = sys.argv[1:]


def kcat(topic, form, *more):
    return subprocess.check_output(["kcat", "-C", "-b", broker, "-t", topic, "-e", "-q", "-X", "fetch.wait.max.ms=10", "-f", form, *more])


for topic in topics:
    headers, value = kcat(topic, "%h\n%s", "-c", "1").split(b"\n", 1)
    (name, schema), *others = (header.split("=") for header in headers.decode().split(","))
    schema_topic = dict(others).get("wakeline.schema.topic", "wakeline-schemas")
    schemas = dict(line.split(" ", 1) for line in kcat(schema_topic, "%k %s\n").decode().splitlines())
    if name.endswith(".json"):
        message = json.loads(value)
    else:
        message = avro.io.DatumReader(avro.schema.parse(schemas[schema])).read(avro.io.BinaryDecoder(io.BytesIO(value)))
    print(json.dumps(json.loads(message["ChildSchema"]) if "ChildSchema" in message else message))
