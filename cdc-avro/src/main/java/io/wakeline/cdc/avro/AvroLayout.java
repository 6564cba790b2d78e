package io.wakeline.cdc.avro;

/** How a change is laid out in an Avro record. */
public enum AvroLayout {
    /** For each column in turn: its value, its before image, and whether each is present. */
    FLAT,
    /** The same fields, in four records. */
    NESTED,
    /** One schema for all tables, with every value as text. */
    GENERIC
}
