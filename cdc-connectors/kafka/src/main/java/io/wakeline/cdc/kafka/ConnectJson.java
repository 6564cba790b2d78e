package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the same bytes as Kafka Connect's {@code JsonConverter}. A key's partition depends on its bytes, so even the
 * order of fields matters.
 */
final class ConnectJson implements ConnectEncoder {
    private static final JsonFactory FACTORY = new JsonFactory();

    private final ConnectSchema schema;
    private final @Nullable SerializedString described;

    private ConnectJson(ConnectSchema schema, @Nullable SerializedString described) {
        this.schema = schema;
        this.described = described;
    }

    static ConnectEncoder plain(ConnectSchema schema) {
        return new ConnectJson(schema, null);
    }

    static ConnectEncoder withSchema(ConnectSchema schema) {
        ByteWriter text = new ByteWriter();
        try (JsonGenerator json = FACTORY.createGenerator(text)) {
            describe(schema, null, json);
        } catch (IOException failure) {
            throw WakelineException.cannot("write a schema as JSON", failure);
        }
        return new ConnectJson(schema, new SerializedString(new String(text.array(), 0, text.size(), UTF_8)));
    }

    @Override
    public void encode(List<@Nullable Object> struct, ByteWriter out) {
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            if (described == null) {
                write(schema, struct, json);
            } else {
                json.writeStartObject();
                json.writeFieldName("schema");
                json.writeRawValue(described);
                json.writeFieldName("payload");
                write(schema, struct, json);
                json.writeEndObject();
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("write a message as JSON", failure);
        }
    }

    @Override
    public byte[] prefix() {
        return (described == null ? "" : "{\"schema\":" + described.getValue()).getBytes(UTF_8);
    }

    private static void describe(ConnectSchema schema, @Nullable String field, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeStringField("type", schema.type().toString());
        if (schema.type() == ConnectType.ARRAY) {
            json.writeFieldName("items");
            describe(schema.items(), null, json);
        } else if (schema.type() == ConnectType.STRUCT) {
            json.writeArrayFieldStart("fields");
            for (ConnectSchema.Field each : schema.fields()) {
                describe(each.schema(), each.name(), json);
            }
            json.writeEndArray();
        }
        json.writeBooleanField("optional", schema.optional());
        if (!schema.name().isEmpty()) {
            json.writeStringField("name", schema.name());
        }
        if (schema.version() > 0) {
            json.writeNumberField("version", schema.version());
        }
        if (!schema.doc().isEmpty()) {
            json.writeStringField("doc", schema.doc());
        }
        if (!schema.parameters().isEmpty()) {
            json.writeObjectFieldStart("parameters");
            for (Map.Entry<String, String> parameter : schema.parameters().entrySet()) {
                json.writeStringField(parameter.getKey(), parameter.getValue());
            }
            json.writeEndObject();
        }
        if (schema.fallback() != null) {
            json.writeFieldName("default");
            write(schema, schema.fallback(), json);
        }
        if (field != null) {
            json.writeStringField("field", field);
        }
        json.writeEndObject();
    }

    /**
     * Writes a non-ASCII name as a plain string. Only then does Jackson escape surrogate pairs as Kafka Connect does.
     */
    private static void writeName(SerializedString name, JsonGenerator json) throws IOException {
        if (name.asUnquotedUTF8().length == name.charLength()) {
            json.writeFieldName(name);
        } else {
            json.writeFieldName(name.getValue());
        }
    }

    private static void write(ConnectSchema schema, @Nullable Object value, JsonGenerator json) throws IOException {
        if (value == null) {
            json.writeNull();
            return;
        }
        switch (schema.type()) {
            case BOOLEAN -> json.writeBoolean((Boolean) value);
            case INT16, INT32, INT64 -> json.writeNumber(((Number) value).longValue());
            case FLOAT -> json.writeNumber(((Number) value).floatValue());
            case DOUBLE -> json.writeNumber(((Number) value).doubleValue());
            case STRING -> json.writeString((String) value);
            case BYTES -> json.writeBinary((byte[]) value);
            case ARRAY -> {
                json.writeStartArray();
                for (Object element : (List<?>) value) {
                    write(element instanceof DebeziumTypes.Dimension ? schema : schema.items(), element, json);
                }
                json.writeEndArray();
            }
            case STRUCT -> {
                json.writeStartObject();
                for (int index = 0; index < schema.fields().size(); index++) {
                    writeName(schema.fields().get(index).jsonName(), json);
                    write(schema.fields().get(index).schema(), ((List<?>) value).get(index), json);
                }
                json.writeEndObject();
            }
        }
    }
}
