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


schemas = dict(line.split(" ", 1) for line in kcat("wakeline-schemas", "%k %s\n").decode().splitlines())
for topic in topics:
    header, value = kcat(topic, "%h\n%s", "-c", "1").split(b"\n", 1)
    name, schema = header.decode().split("=")
    if name.endswith(".json"):
        message = json.loads(value)
    else:
        message = avro.io.DatumReader(avro.schema.parse(schemas[schema])).read(avro.io.BinaryDecoder(io.BytesIO(value)))
    print(json.dumps(json.loads(message["ChildSchema"]) if "ChildSchema" in message else message))
