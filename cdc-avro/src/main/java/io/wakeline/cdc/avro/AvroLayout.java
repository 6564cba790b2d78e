package io.wakeline.cdc.avro;

/** How a change is laid out in an Avro record. */
public enum AvroLayout {
    /** For each column in turn: its value, its before image, and whether each is present. */
    FLAT,
    /**
     * The fields of {@link #FLAT}, grouped into four nested records: values, before images, and the presence flags of
     * each.
     */
    NESTED,
    /** One schema for all tables, with every value as text. */
    GENERIC
}
