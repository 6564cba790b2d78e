package io.wakeline.cdc.kafka;

import org.jspecify.annotations.Nullable;

/**
 * Debezium's messages, as its version 3.6 writes them through Kafka Connect. Their readers take a missing field for
 * NULL, so every table needs whole rows. Immutable: each method returns a new one.
 */
public final class DebeziumFormat {
    /** Debezium's {@code decimal.handling.mode}. */
    public enum Decimals {
        /** The unscaled value as bytes. Only a reader that has the schema can tell the scale. */
        PRECISE,
        /** It rounds. */
        DOUBLE,
        STRING
    }

    /** Which parts of a JSON message carry their schema, as each converter's {@code schemas.enable} says. */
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

    /** By default with no schema, and with decimals as strings. */
    public static DebeziumFormat json() {
        return new DebeziumFormat(false, null, null, null);
    }

    /** As Confluent's Avro converter writes them. The sink needs a schema registry. Decimals are precise by default. */
    public static DebeziumFormat avro() {
        return new DebeziumFormat(true, null, null, null);
    }

    /**
     * Takes the place of the connector that has this {@code topic.prefix}: its topics, keys and partitions. What you do
     * not set then has that connector's default too: precise decimals, both schemas, and tombstones.
     */
    public DebeziumFormat replacing(String topicPrefix) {
        return new DebeziumFormat(avro, topicPrefix, decimals, schemas);
    }

    /** The same with this form for decimals, as the connector's {@code decimal.handling.mode} has it. */
    public DebeziumFormat decimals(Decimals form) {
        return new DebeziumFormat(avro, replaced, form, schemas);
    }

    /** The same with a schema in these parts of each JSON message, as the converters' {@code schemas.enable} has it. */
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
