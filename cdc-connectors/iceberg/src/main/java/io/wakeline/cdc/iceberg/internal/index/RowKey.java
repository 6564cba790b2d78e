package io.wakeline.cdc.iceberg.internal.index;

import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * The values that identify a row, in 128 bits. A short key is held exactly, and any other as part of its SHA-256 digest. Equal values give
 * the same key in every process, also after their column was widened.
 */
public record RowKey(long high, long low) {
    /** Makes the keys of one table. For one thread. */
    public static final class Encoder {
        private static final int BYTES = 2 * Long.BYTES;

        private final boolean unique;
        private final ByteWriter out = new ByteWriter();
        private final MessageDigest sha256;

        /** Keys that several rows may share are always hashed, since {@link RowIndex} numbers those rows by adding to the key. */
        public Encoder(boolean unique) {
            this.unique = unique;
            try {
                this.sha256 = MessageDigest.getInstance("SHA-256");
            } catch (NoSuchAlgorithmException impossible) {
                throw new IllegalStateException(impossible);
            }
        }

        /** The key of a row, whose key columns are at these places. The values are in Iceberg's internal form. */
        public RowKey of(@Nullable Object[] row, int[] places) {
            out.clear();
            for (int place : places) {
                write(row[place]);
            }
            byte[] bytes;
            if (unique && out.size() <= BYTES) {
                out.writeLong(0);
                out.writeLong(0);
                bytes = out.array();
            } else {
                sha256.update(out.array(), 0, out.size());
                bytes = sha256.digest();
            }
            return new RowKey(ByteReader.longAt(bytes, 0), ByteReader.longAt(bytes, Long.BYTES));
        }

        /** Each value says where it ends, so two different rows never give the same bytes. */
        private void write(@Nullable Object value) {
            out.writeBoolean(value != null);
            if (value instanceof Long || value instanceof Integer) {
                out.writeSigned(((Number) value).longValue());
            } else if (value instanceof Utf8 text) {
                out.writeVarint(text.getByteLength());
                out.write(text.getBytes(), 0, text.getByteLength());
            } else if (value instanceof String text) {
                out.writeText(text);
            } else if (value instanceof BigDecimal number) {
                out.writeSized(number.unscaledValue().toByteArray());
            } else if (value instanceof Number number) {
                out.writeLong(Double.doubleToLongBits(number.doubleValue()));
            } else if (value instanceof ByteBuffer bytes) {
                out.writeSized(ByteBuffers.toByteArray(bytes));
            } else if (value instanceof Boolean truth) {
                out.writeBoolean(truth);
            } else if (value instanceof List<?> elements) {
                out.writeAll(elements, this::write);
            }
        }
    }
}
