package io.wakeline.cdc.kafka;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.wakeline.cdc.Declaration;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Debezium's representation of the PostgreSQL types that Wakeline receives as text. */
final class DebeziumPostgresTypes {
    private static final Pattern LENGTH = Pattern.compile("\\((\\d+)\\)");
    private static final int HAS_SRID = 0x20000000;
    private static final Set<String> OF_EXTENSIONS =
            Set.of("citext", "isbn", "ltree", "hstore", "geometry", "geography", "vector", "halfvec");

    private DebeziumPostgresTypes() {}

    /**
     * A built-in or extension type's name without its schema and its modifiers. Empty for a user's own type, which may have
     * the same name in another schema. Only the types of {@code pg_catalog} come with no schema.
     */
    static String knownName(String sourceName, Declaration declaration) {
        String name = sourceName.replaceFirst("\\([^()\"]*\\)(?=[^\"]*$)", "");
        if (!name.contains(".")) {
            return name.replaceFirst("^interval .*", "interval");
        }
        String unqualified = name.substring(name.lastIndexOf('.') + 1);
        // A user's range type also counts as installed, but it has a member, unlike an extension's base type.
        boolean installed = declaration.equals(Declaration.NONE)
                || declaration.parts(Declaration.Part.Kind.INSTALLED).stream()
                        .anyMatch(part -> part.name().equals(name)
                                && part.body().isEmpty()
                                && part.members().isEmpty());
        return installed && OF_EXTENSIONS.contains(unqualified) ? unqualified : "";
    }

    /** Empty if Debezium does not know the type. */
    static Optional<DebeziumType> of(String sourceName, Declaration declaration) {
        return Optional.ofNullable(
                switch (knownName(sourceName, declaration)) {
                    case "inet",
                            "cidr",
                            "macaddr",
                            "macaddr8",
                            "int4range",
                            "int8range",
                            "numrange",
                            "daterange",
                            "tsrange",
                            "tstzrange",
                            "citext",
                            "isbn",
                            "\"char\"" -> DebeziumType.text(ConnectType.STRING.required());
                    case "json", "jsonb" -> DebeziumType.text(ConnectType.STRING.called("data.Json"));
                    case "xml" -> DebeziumType.text(ConnectType.STRING.called("data.Xml"));
                    case "ltree" -> DebeziumType.text(ConnectType.STRING.called("data.Ltree"));
                    case "tsvector" -> DebeziumType.text(ConnectType.STRING.called("data.Tsvector"));
                    case "oid" -> DebeziumType.parsed(ConnectType.INT64.required(), Long::valueOf);
                    case "interval" -> DebeziumTimes.interval();
                    case "time with time zone" -> DebeziumTimes.zonedTime();
                    case "bit", "bit varying" -> bits(sourceName);
                    case "hstore" ->
                        DebeziumType.parsed(ConnectType.STRING.called("data.Json"), DebeziumPostgresTypes::hstore);
                    case "point" -> point();
                    case "geometry" -> geometry("Geometry");
                    case "geography" -> geometry("Geography");
                    case "vector" -> vector(ConnectType.DOUBLE, "DoubleVector");
                    case "halfvec" -> vector(ConnectType.FLOAT, "FloatVector");
                    default -> null;
                });
    }

    /** The lowest byte comes first, and high bytes of zero are left off. */
    private static DebeziumType bits(String sourceName) {
        Matcher declared = LENGTH.matcher(sourceName);
        int length = declared.find() ? Integer.parseInt(declared.group(1)) : Integer.MAX_VALUE;
        return length == 1
                ? DebeziumType.parsed(ConnectType.BOOLEAN.required(), "1"::equals)
                : DebeziumType.parsed(ConnectType.BYTES.called("data.Bits").with("length", length), text -> {
                    BitSet bits = new BitSet();
                    for (int at = 0; at < text.length(); at++) {
                        bits.set(text.length() - 1 - at, text.charAt(at) == '1');
                    }
                    return bits.toByteArray();
                });
    }

    /** The text is {@code "key"=>"value", "other"=>NULL}. Debezium's JSON has the keys in the order of a hash map. */
    private static String hstore(String text) {
        Map<String, @Nullable String> pairs = new HashMap<>();
        for (int at = 0; at < text.length(); at += ", ".length()) {
            StringBuilder key = new StringBuilder();
            StringBuilder value = new StringBuilder();
            at = unquote(text, at, key) + "=>".length();
            boolean isNull = text.startsWith("NULL", at);
            at = isNull ? at + "NULL".length() : unquote(text, at, value);
            pairs.put(key.toString(), isNull ? null : value.toString());
        }
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        pairs.forEach(json::put);
        return json.toString();
    }

    /** Appends the unquoted text to {@code content}, and returns the index after the closing quote. */
    private static int unquote(String text, int open, StringBuilder content) {
        int at = open + 1;
        for (; text.charAt(at) != '"'; at++) {
            at += text.charAt(at) == '\\' ? 1 : 0;
            content.append(text.charAt(at));
        }
        return at + 1;
    }

    private static DebeziumType point() {
        ConnectSchema schema = ConnectSchema.struct(List.of(
                        ConnectType.DOUBLE.required().as("x"),
                        ConnectType.DOUBLE.required().as("y"),
                        ConnectType.BYTES.optional().as("wkb"),
                        ConnectType.INT32.optional().as("srid")))
                .named("io.debezium.data.geometry.Point", 1)
                .described("Geometry (POINT)");
        return DebeziumType.parsed(schema, text -> {
            List<Double> place = numbers(text);
            ByteBuffer wkb =
                    ByteBuffer.allocate(1 + Integer.BYTES + 2 * Double.BYTES).order(ByteOrder.LITTLE_ENDIAN);
            wkb.put((byte) 1).putInt(1).putDouble(place.get(0)).putDouble(place.get(1));
            return Arrays.asList(place.get(0), place.get(1), wkb.array(), null);
        });
    }

    /** The text is PostGIS's extended WKB in hexadecimal: a byte for the order, the type with its flags, and any SRID. */
    private static DebeziumType geometry(String name) {
        ConnectSchema schema = ConnectSchema.struct(List.of(
                        ConnectType.BYTES.required().as("wkb"),
                        ConnectType.INT32.optional().as("srid")))
                .named("io.debezium.data.geometry." + name, 1)
                .described(name)
                .orNull();
        return DebeziumType.parsed(schema, text -> {
            ByteBuffer wkb = ByteBuffer.wrap(HexFormat.of().parseHex(text));
            wkb.order(wkb.get() == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            return Arrays.asList(wkb.array(), (wkb.getInt() & HAS_SRID) == 0 ? null : wkb.getInt());
        });
    }

    private static DebeziumType vector(ConnectType element, String name) {
        return DebeziumType.parsed(
                ConnectSchema.array(element.required()).named("io.debezium.data." + name, 1),
                DebeziumPostgresTypes::numbers);
    }

    private static List<Double> numbers(String inBrackets) {
        return Splitter.on(',')
                .splitToStream(inBrackets.substring(1, inBrackets.length() - 1))
                .map(Double::valueOf)
                .toList();
    }
}
