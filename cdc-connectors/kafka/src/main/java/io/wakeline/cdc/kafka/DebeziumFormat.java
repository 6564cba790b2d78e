package io.wakeline.cdc.kafka;

import org.jspecify.annotations.Nullable;

/**
 * Settings for writing messages in the format of Debezium 3.6 with Kafka Connect. Consumers of that format treat a
 * missing field as NULL, so every table needs whole rows. Immutable: each setter returns a new object.
 */
public final class DebeziumFormat {
    /** Debezium's {@code decimal.handling.mode}. */
    public enum Decimals {
        /** The unscaled value as bytes. A consumer needs the schema to know the scale. */
        PRECISE,
        /** A floating-point number, which may round the value. */
        DOUBLE,
        /** The exact value as text. */
        STRING
    }

    /** Which parts of a JSON message include their schema. It matches the converters' {@code schemas.enable}. */
    public enum Schemas {
        NONE,
        KEY,
        VALUE,
        BOTH
    }

    private final boolean avro;
    private final @Nullable String replaced;
    private final @Nullable Decimals decimals;
    private final @Nullable Schemas schemas;

    private DebeziumFormat(
            boolean avro, @Nullable String replaced, @Nullable Decimals decimals, @Nullable Schemas schemas) {
        this.avro = avro;
        this.replaced = replaced;
        this.decimals = decimals;
        this.schemas = schemas;
    }

    /** Returns the JSON format. By default, messages include no schema, and decimals are strings. */
    public static DebeziumFormat json() {
        return new DebeziumFormat(false, null, null, null);
    }

    /**
     * Returns the format of Confluent's Avro converter, which needs a schema registry. Decimals are precise by default.
     */
    public static DebeziumFormat avro() {
        return new DebeziumFormat(true, null, null, null);
    }

    /**
     * Returns a copy that replaces the Debezium connector with this {@code topic.prefix}, and uses the same topics,
     * keys and partitions. Anything that you do not set then has the connector's default too: precise decimals, schemas
     * in both key and value, and tombstones.
     */
    public DebeziumFormat replacing(String topicPrefix) {
        return new DebeziumFormat(avro, topicPrefix, decimals, schemas);
    }

    /** Returns a copy that writes decimals in this form. It matches the connector's {@code decimal.handling.mode}. */
    public DebeziumFormat decimals(Decimals form) {
        return new DebeziumFormat(avro, replaced, form, schemas);
    }

    /**
     * Returns a copy that includes the schema in these parts of each JSON message. It matches the converters'
     * {@code schemas.enable}.
     */
    public DebeziumFormat schemas(Schemas parts) {
        return new DebeziumFormat(avro, replaced, decimals, parts);
    }

    boolean isAvro() {
        return avro;
    }

    @Nullable
    String replaced() {
        return replaced;
    }

    Decimals decimals() {
        return decimals != null ? decimals : avro || replaced != null ? Decimals.PRECISE : Decimals.STRING;
    }

    boolean hasSchemaIn(Schemas part) {
        return avro || (schemas == null ? replaced != null : schemas == part || schemas == Schemas.BOTH);
    }

    @Override
    public String toString() {
        return avro ? "debezium-avro" : "debezium-json";
    }
}
