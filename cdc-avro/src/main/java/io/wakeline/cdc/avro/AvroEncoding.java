package io.wakeline.cdc.avro;

/** Avro's two encodings. */
public enum AvroEncoding {
    BINARY,
    JSON
}
