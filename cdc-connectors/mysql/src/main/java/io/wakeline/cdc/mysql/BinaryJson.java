package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Reads MySQL's binary JSON, and prints it as the server does, so that a streamed value equals a loaded one. */
final class BinaryJson {
    /** A JSON value. */
    sealed interface Node {}

    record Scalar(String text) implements Node {}

    record Elements(List<Node> nodes) implements Node {}

    record Members(Map<String, Node> nodes) implements Node {}

    private static final Comparator<String> KEY_ORDER = Comparator.comparing(
            key -> key.getBytes(UTF_8),
            Comparator.<byte[]>comparingInt(bytes -> bytes.length).thenComparing(Arrays::compareUnsigned));

    /** The server allows 100 levels. */
    static final int GREATEST_DEPTH = 200;

    /** The bytes of the document not yet consumed. Without this limit, repeated offsets could multiply its size. */
    private int unread;

    private int depth;

    private BinaryJson(int size) {
        unread = size;
    }

    /** A column that was given no value holds no bytes. */
    static Node read(Wire in) {
        return in.remaining() == 0 ? new Scalar("null") : new BinaryJson(in.remaining()).read(in.u8(), in);
    }

    static String print(Node node) {
        StringBuilder text = new StringBuilder();
        print(node, text);
        return text.toString();
    }

    /** The shortest digits that parse back to the number, with an exponent only outside 1e-15 to 1e15. */
    static String number(double value) {
        BigDecimal digits = new BigDecimal(NumberOutput.toString(Math.abs(value), true)).stripTrailingZeros();
        int point = digits.precision() - digits.scale();
        String sign = Math.copySign(1, value) < 0 ? "-" : "";
        return sign
                + (point >= -14 && (point <= 15 || digits.scale() > 0)
                        ? digits.toPlainString()
                        : digits.movePointLeft(point - 1).stripTrailingZeros().toPlainString() + "e" + (point - 1));
    }

    /** Prints a double as MySQL does inside JSON, where a whole number gets {@code .0}. */
    static String printDouble(double value) {
        return number(value).replaceFirst("^-?\\d+$", "$0.0");
    }

    private Node read(int type, Wire in) {
        return switch (type) {
            case 0, 1, 2, 3 -> container(in, type % 2 == 0 ? 2 : 4, type < 2);
            case 4 -> new Scalar(List.of("null", "true", "false").get(in.u8()));
            case 5, 7, 9 -> new Scalar(Long.toString(in.signed(type == 5 ? 2 : type == 7 ? 4 : 8)));
            case 6, 8, 10 -> new Scalar(Long.toUnsignedString(in.little(type == 6 ? 2 : type == 8 ? 4 : 8)));
            case 11 -> new Scalar(printDouble(Double.longBitsToDouble(in.little(8))));
            case 12 -> new Scalar(quoted(in.text(spend(length(in)))));
            case 15 -> new Scalar(opaque(in.u8(), in.slice(spend(length(in)))));
            default -> throw Wire.malformed("a JSON value has an unknown type");
        };
    }

    /** An update in place leaves holes, so only the stored offsets say where each key and value is. */
    private Node container(Wire in, int width, boolean keyed) {
        if (++depth > GREATEST_DEPTH) {
            throw Wire.malformed("a JSON value is nested too deeply");
        }
        int base = in.skip(0);
        int end = base + in.remaining();
        long count = in.little(width);
        in.skip(width);
        List<String> keys = new ArrayList<>();
        while (keyed && keys.size() < count) {
            keys.add(new Wire(in.array(), base + (int) in.little(width), end).text(spend(in.u16())));
        }
        List<Node> values = new ArrayList<>();
        while (values.size() < count) {
            int type = in.u8();
            Wire entry = in.slice(spend(width));
            boolean inline = type >= 4 && type <= (width == 2 ? 6 : 8);
            values.add(read(type, inline ? entry : new Wire(in.array(), base + (int) entry.little(width), end)));
        }
        Map<String, Node> members = new TreeMap<>(KEY_ORDER);
        for (int index = 0; index < keys.size(); index++) {
            members.put(keys.get(index), values.get(index));
        }
        depth--;
        return keyed ? new Members(members) : new Elements(values);
    }

    private int spend(int length) {
        if (length > unread) {
            throw Wire.malformed("the parts of a JSON value are larger than the whole");
        }
        unread -= length;
        return length;
    }

    /** A value of one of SQL's types. A time is 64 bits, of which the low 24 are its microseconds. */
    private static String opaque(int sqlType, Wire in) {
        if (sqlType == WireColumn.DECIMAL) {
            return PackedValues.decimal(in, in.u8(), in.u8()).toPlainString();
        } else if (!List.of(WireColumn.DATE, WireColumn.OLD_TIME, WireColumn.OLD_DATETIME, WireColumn.OLD_TIMESTAMP)
                .contains(sqlType)) {
            return quoted("base64:type" + sqlType + ":"
                    + Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(in.take(in.remaining())));
        }
        long packed = in.little(8);
        long fields = Math.abs(packed) >> 24;
        long micros = Math.abs(packed) & 0xffffff;
        int yearAndMonth = (int) (fields >> 22);
        String date = Values.date(yearAndMonth / 13, yearAndMonth % 13, (int) (fields >> 17) & 31);
        return quoted(
                sqlType == WireColumn.OLD_TIME
                        ? Values.clock(Long.signum(packed) * PackedValues.clock(fields, micros))
                        : sqlType == WireColumn.DATE
                                ? date
                                : date + " " + Values.clock(PackedValues.clock(fields & 0x1ffff, micros)));
    }

    private static int length(Wire in) {
        int length = 0;
        for (int shift = 0, next = 0x80; next >= 0x80; shift += 7) {
            next = in.u8();
            length |= (next & 0x7f) << shift;
        }
        return length;
    }

    private static void print(Node node, StringBuilder text) {
        String between = "";
        if (node instanceof Scalar scalar) {
            text.append(scalar.text());
        } else if (node instanceof Elements elements) {
            text.append('[');
            for (Node element : elements.nodes()) {
                print(element, text.append(between));
                between = ", ";
            }
            text.append(']');
        } else {
            text.append('{');
            for (Map.Entry<String, Node> member : ((Members) node).nodes().entrySet()) {
                print(
                        member.getValue(),
                        text.append(between).append(quoted(member.getKey())).append(": "));
                between = ", ";
            }
            text.append('}');
        }
    }

    static String quoted(String value) {
        StringBuilder text = new StringBuilder("\"");
        for (int at = 0; at < value.length(); at++) {
            char next = value.charAt(at);
            int known = "\"\\\b\f\n\r\t".indexOf(next);
            if (known >= 0) {
                text.append('\\').append("\"\\bfnrt".charAt(known));
            } else if (next < ' ') {
                text.append(String.format(Locale.ROOT, "\\u%04x", (int) next));
            } else {
                text.append(next);
            }
        }
        return text.append('"').toString();
    }
}
