package io.wakeline.cdc.avro;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import org.apache.avro.Schema;

/**
 * Another layout in Avro's JSON encoding. It translates the binary encoding by a plan that is made once from the
 * schema.
 */
final class JsonLayout implements TableLayout {
    /** Reads one value in the binary encoding, and writes it as JSON. */
    private interface Translation {
        void apply(ByteReader in, ByteWriter out);
    }

    private final TableLayout binary;
    private final Translation translation;
    private final ByteWriter encoded = new ByteWriter();

    JsonLayout(TableLayout binary) {
        this.binary = binary;
        this.translation = translationOf(binary.schema());
    }

    @Override
    public Schema schema() {
        return binary.schema();
    }

    @Override
    public void encode(Change change, ByteWriter out) {
        encoded.clear();
        binary.encode(change, encoded);
        translation.apply(new ByteReader(encoded.array(), 0, encoded.size()), out);
    }

    private static Translation translationOf(Schema schema) {
        return switch (schema.getType()) {
            case NULL -> (in, out) -> out.writeAscii("null");
            case BOOLEAN -> (in, out) -> out.writeAscii(in.readBoolean() ? "true" : "false");
            case INT, LONG -> (in, out) -> out.writeDigits(in.readSigned());
            case FLOAT -> (in, out) -> writeNumber(Float.intBitsToFloat(Integer.reverseBytes(in.readInt())), out);
            case DOUBLE -> (in, out) -> writeNumber(Double.longBitsToDouble(Long.reverseBytes(in.readLong())), out);
            case STRING ->
                (in, out) -> {
                    int length = (int) in.readSigned();
                    writeString(in.array(), in.skip(length), length, out);
                };
            // Each byte is the character of that number.
            case BYTES ->
                (in, out) -> {
                    int length = (int) in.readSigned();
                    byte[] text = new String(in.array(), in.skip(length), length, ISO_8859_1).getBytes(UTF_8);
                    writeString(text, 0, text.length, out);
                };
            case UNION -> ofUnion(schema);
            case RECORD -> ofRecord(schema);
            case ARRAY -> ofArray(translationOf(schema.getElementType()));
            case ENUM, FIXED, MAP -> throw new IllegalArgumentException("No layout has the type " + schema.getType());
        };
    }

    /** A branch other than null stands in an object, under its type's name. Avro's names need no escapes. */
    private static Translation ofUnion(Schema union) {
        Translation[] values =
                union.getTypes().stream().map(JsonLayout::translationOf).toArray(Translation[]::new);
        byte[][] names = union.getTypes().stream()
                .map(branch -> (branch.getType() == Schema.Type.NULL ? "" : "{\"" + branch.getFullName() + "\":")
                        .getBytes(UTF_8))
                .toArray(byte[][]::new);
        return (in, out) -> {
            int branch = (int) in.readSigned();
            out.write(names[branch]);
            values[branch].apply(in, out);
            if (names[branch].length > 0) {
                out.write('}');
            }
        };
    }

    private static Translation ofRecord(Schema record) {
        Translation[] values = record.getFields().stream()
                .map(field -> translationOf(field.schema()))
                .toArray(Translation[]::new);
        byte[][] names = record.getFields().stream()
                .map(field -> ((field.pos() == 0 ? "\"" : ",\"") + field.name() + "\":").getBytes(UTF_8))
                .toArray(byte[][]::new);
        return (in, out) -> {
            out.write('{');
            for (int field = 0; field < values.length; field++) {
                out.write(names[field]);
                values[field].apply(in, out);
            }
            out.write('}');
        };
    }

    /** The layouts write no block with a negative count. */
    private static Translation ofArray(Translation item) {
        return (in, out) -> {
            out.write('[');
            int start = out.size();
            for (long left = in.readSigned(); left > 0; left = left > 1 ? left - 1 : in.readSigned()) {
                if (out.size() > start) {
                    out.write(',');
                }
                item.apply(in, out);
            }
            out.write(']');
        };
    }

    /** JSON has no NaN or infinity, so Avro's library writes and reads their names. */
    private static void writeNumber(Number number, ByteWriter out) {
        out.writeAscii(Double.isFinite(number.doubleValue()) ? number.toString() : "\"" + number + "\"");
    }

    private static void writeString(byte[] text, int offset, int length, ByteWriter out) {
        out.write('"');
        int start = out.size();
        out.write(text, offset, length);
        Escapes.JSON.apply(out, start);
        out.write('"');
    }
}
