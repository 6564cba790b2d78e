package io.wakeline.cdc.iceberg.internal.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Packs values in Iceberg's internal form for a temporary file: a letter for the class, and then the value. */
final class ValueCodec {
    private ValueCodec() {}

    static void write(@Nullable Object value, ByteWriter out) {
        if (value instanceof Long || value instanceof Integer) {
            out.write(value instanceof Long ? 'L' : 'I');
            out.writeSigned(((Number) value).longValue());
        } else if (value instanceof CharSequence text) {
            out.write('S');
            out.writeSized(
                    text instanceof Utf8 encoded
                            ? encoded.getBytes()
                            : text.toString().getBytes(UTF_8));
        } else if (value instanceof BigDecimal number) {
            out.write('N');
            out.writeSized(number.unscaledValue().toByteArray());
            out.writeSigned(number.scale());
        } else if (value instanceof Number number) {
            out.write(value instanceof Double ? 'D' : 'F');
            out.writeLong(Double.doubleToLongBits(number.doubleValue()));
        } else if (value instanceof ByteBuffer bytes) {
            out.write('B');
            out.writeSized(ByteBuffers.toByteArray(bytes));
        } else if (value instanceof Boolean truth) {
            out.write('Z');
            out.writeBoolean(truth);
        } else if (value instanceof List<?> elements) {
            out.write('[');
            out.writeAll(elements, element -> write(element, out));
        } else if (value == null) {
            out.write('0');
        } else {
            throw new WakelineException("Another program has added a column of the class "
                    + value.getClass().getName() + ", which the sink cannot write");
        }
    }

    static @Nullable Object read(ByteReader in) {
        return switch (in.readByte()) {
            case 'L' -> Long.valueOf(in.readSigned());
            case 'I' -> Integer.valueOf((int) in.readSigned());
            case 'S' -> new Utf8(in.readSized());
            case 'N' -> new BigDecimal(new BigInteger(in.readSized()), (int) in.readSigned());
            case 'D' -> Double.valueOf(Double.longBitsToDouble(in.readLong()));
            case 'F' -> Float.valueOf((float) Double.longBitsToDouble(in.readLong()));
            case 'B' -> ByteBuffer.wrap(in.readSized());
            case 'Z' -> in.readBoolean();
            case '[' -> readList(in);
            default -> null;
        };
    }

    private static List<@Nullable Object> readList(ByteReader in) {
        List<@Nullable Object> elements = new ArrayList<>();
        for (long left = in.readVarint(); left > 0; left--) {
            elements.add(read(in));
        }
        return elements;
    }
}
