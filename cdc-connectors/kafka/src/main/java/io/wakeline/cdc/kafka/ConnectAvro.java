package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** The schemas and bytes of Confluent's Avro converter, in the registry's wire format. */
record ConnectAvro(ConnectSchema schema, int id) implements ConnectEncoder {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String UNSTATED_PRECISION = "64";

    /** A character that Avro does not allow in a name becomes an underscore, as with Debezium's adjustment mode {@code avro}. */
    static Schema schemaOf(ConnectSchema struct) {
        return new Schema.Parser().parse(describe(struct, new HashSet<>()).toString());
    }

    @Override
    public void encode(List<@Nullable Object> struct, ByteWriter out) {
        out.write(0);
        out.writeInt(id);
        try {
            write(schema, struct, EncoderFactory.get().directBinaryEncoder(out, null));
        } catch (IOException failure) {
            throw WakelineException.cannot("write a message as Avro", failure);
        }
    }

    @Override
    public byte[] prefix() {
        return Bytes.concat(new byte[1], Ints.toByteArray(id));
    }

    /** Returns the schema id in a {@link #prefix}, or empty if the prefix is of another format. */
    static Optional<Integer> idIn(byte[] prefix) {
        return prefix.length == 1 + Integer.BYTES && prefix[0] == 0
                ? Optional.of(ByteReader.intAt(prefix, 1))
                : Optional.empty();
    }

    /** Avro requires a default to match the union's first branch, which decides the order of the branches. */
    private static JsonNode describe(ConnectSchema schema, Set<String> defined) {
        JsonNode type = describeRequired(schema, defined);
        ArrayNode union = JSON.createArrayNode();
        return !schema.optional()
                ? type
                : schema.fallback() == null
                        ? union.add("null").add(type)
                        : union.add(type).add("null");
    }

    private static JsonNode describeRequired(ConnectSchema schema, Set<String> defined) {
        ObjectNode type = JSON.createObjectNode();
        String name = legal(schema.name());
        switch (schema.type()) {
            case INT16 -> type.put("type", "int").put("connect.type", "int16");
            case INT32 -> type.put("type", "int");
            case INT64 -> type.put("type", "long");
            case ARRAY -> type.put("type", "array").set("items", describe(schema.items(), defined));
            case STRUCT -> {
                if (!defined.add(name)) {
                    return type.textNode(name);
                }
                ArrayNode fields = type.put("type", "record").put("name", name).putArray("fields");
                schema.fields().forEach(field -> describe(field, fields.addObject(), defined));
            }
            default -> type.put("type", schema.type().toString());
        }
        if (schema.name().equals(ConnectSchema.DECIMAL)) {
            type.put("scale", Integer.parseInt(schema.parameters().getOrDefault(ConnectSchema.SCALE, "0")))
                    .put(
                            "precision",
                            Integer.parseInt(
                                    schema.parameters().getOrDefault(ConnectSchema.PRECISION, UNSTATED_PRECISION)))
                    .put("logicalType", "decimal");
        }
        if (!schema.doc().isEmpty()) {
            type.put("connect.doc", schema.doc());
        }
        if (schema.version() > 0) {
            type.put("connect.version", schema.version());
        }
        if (!schema.parameters().isEmpty()) {
            type.set("connect.parameters", JSON.valueToTree(schema.parameters()));
        }
        if (schema.fallback() != null) {
            type.set("connect.default", defaultOf(schema));
        }
        return name.isEmpty() ? type : type.put("connect.name", name);
    }

    private static void describe(ConnectSchema.Field field, ObjectNode described, Set<String> defined) {
        described.put("name", legal(field.name().replace('.', '_'))).set("type", describe(field.schema(), defined));
        if (field.schema().optional() || field.schema().fallback() != null) {
            described.set("default", defaultOf(field.schema()));
        }
    }

    private static JsonNode defaultOf(ConnectSchema schema) {
        return JSON.valueToTree(
                schema.fallback() instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : schema.fallback());
    }

    private static String legal(String name) {
        return name.replaceAll("[^\\w.]|(?<=^|\\.)(?=\\d)", "_");
    }

    private static void write(ConnectSchema schema, @Nullable Object value, Encoder out) throws IOException {
        if (schema.optional()) {
            out.writeIndex((value == null) == (schema.fallback() == null) ? 0 : 1);
        } else if (value == null) {
            throw new ValueRefusedException();
        }
        if (value == null) {
            return;
        }
        switch (schema.type()) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case INT16, INT32, INT64 -> out.writeLong(((Number) value).longValue());
            case FLOAT -> out.writeFloat(((Number) value).floatValue());
            case DOUBLE -> out.writeDouble(((Number) value).doubleValue());
            case STRING -> out.writeString((String) value);
            case BYTES -> out.writeBytes((byte[]) value);
            case ARRAY -> {
                out.setItemCount(((List<?>) value).size());
                for (Object element : (List<?>) value) {
                    write(schema.items(), element, out);
                }
                out.writeArrayEnd();
            }
            case STRUCT -> {
                for (int index = 0; index < schema.fields().size(); index++) {
                    write(schema.fields().get(index).schema(), ((List<?>) value).get(index), out);
                }
            }
        }
    }
}
