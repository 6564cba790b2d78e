package io.wakeline.cdc.kafka;

import com.fasterxml.jackson.core.io.SerializedString;
import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A schema in Kafka Connect's terms. Its values are a {@link Boolean}, a {@link Number}, a {@link String}, a
 * {@code byte[]}, or a {@link List} of an array's elements or of a struct's fields.
 *
 * @param name empty if there is none
 * @param version 0 if there is none
 * @param doc empty if there is none
 * @param fallback the default value
 * @param fields a struct's fields; an array has one field, which describes its elements
 */
record ConnectSchema(
        ConnectType type,
        boolean optional,
        String name,
        int version,
        String doc,
        Map<String, String> parameters,
        @Nullable Object fallback,
        List<Field> fields) {
    static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
    static final String SCALE = "scale";
    static final String PRECISION = "connect.decimal.precision";

    /** The name is kept in the form that is fastest to write as JSON. */
    record Field(SerializedString jsonName, ConnectSchema schema) {
        String name() {
            return jsonName.getValue();
        }
    }

    static ConnectSchema struct(List<Field> fields) {
        return new ConnectSchema(ConnectType.STRUCT, false, "", 0, "", Map.of(), null, fields);
    }

    static ConnectSchema array(ConnectSchema items) {
        return new ConnectSchema(ConnectType.ARRAY, false, "", 0, "", Map.of(), null, List.of(items.as("")));
    }

    ConnectSchema items() {
        return fields.get(0).schema();
    }

    Field as(String field) {
        return new Field(new SerializedString(field), this);
    }

    ConnectSchema orNull() {
        return new ConnectSchema(type, true, name, version, doc, parameters, fallback, fields);
    }

    ConnectSchema named(String newName, int newVersion) {
        return new ConnectSchema(type, optional, newName, newVersion, doc, parameters, fallback, fields);
    }

    ConnectSchema described(String text) {
        return new ConnectSchema(type, optional, name, version, text, parameters, fallback, fields);
    }

    ConnectSchema with(String parameter, Object value) {
        Map<String, String> all = ImmutableMap.<String, String>builder()
                .putAll(parameters)
                .put(parameter, value.toString())
                .buildOrThrow();
        return new ConnectSchema(type, optional, name, version, doc, all, fallback, fields);
    }

    ConnectSchema withDefault(@Nullable Object value) {
        return new ConnectSchema(type, optional, name, version, doc, parameters, value, fields);
    }
}
