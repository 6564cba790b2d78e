package io.wakeline.cdc.kafka;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The kinds of {@link ConnectSchema}. Each prints as Kafka Connect's JSON has it. */
enum ConnectType {
    BOOLEAN,
    INT16,
    INT32,
    INT64,
    FLOAT,
    DOUBLE,
    STRING,
    BYTES,
    ARRAY,
    STRUCT;

    ConnectSchema required() {
        return new ConnectSchema(this, false, "", 0, "", Map.of(), null, List.of());
    }

    ConnectSchema optional() {
        return required().orNull();
    }

    /** One of Debezium's logical types. */
    ConnectSchema called(String name) {
        return required().named("io.debezium." + name, 1);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
