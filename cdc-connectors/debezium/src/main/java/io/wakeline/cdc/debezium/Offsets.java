package io.wakeline.cdc.debezium;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A connector's offset as a position in the log. Numbers come back as longs, which is what the connectors cast them to.
 */
final class Offsets {
    static final String TRANSACTION = "transaction_id";
    static final String SNAPSHOT = "snapshot";

    private static final int VERSION = 1;

    private Offsets() {}

    /** Removes the transaction keys. A connector that resumes with them assumes that the transaction is still open. */
    static Map<String, ?> withoutTransaction(Map<String, ?> offset) {
        Map<String, ?> copy = new TreeMap<>(offset);
        copy.keySet().removeIf(key -> key.startsWith("transaction_"));
        copy.values().removeIf(Objects::isNull);
        return copy;
    }

    static long number(Map<String, ?> offset, String key) {
        return offset.get(key) instanceof Number number ? number.longValue() : 0;
    }

    static byte[] encode(Map<String, ?> offset) {
        ByteWriter out = new ByteWriter();
        out.write(VERSION);
        out.writeAll(new TreeMap<>(offset).entrySet(), entry -> {
            Object value = entry.getValue();
            out.writeText(entry.getKey());
            out.write(value instanceof Number ? 'n' : value instanceof Boolean ? 'b' : 't');
            out.writeText(String.valueOf(value));
        });
        return out.toByteArray();
    }

    static Map<String, ?> decode(byte[] position) {
        ByteReader in = new ByteReader(position);
        if (in.readByte() != VERSION) {
            throw new GapException("This log was not written through Debezium by this release. Check the directory");
        }
        Map<String, Object> offset = new TreeMap<>();
        for (int left = in.readSize(); left > 0; left--) {
            offset.put(
                    in.readText(),
                    switch (in.readByte()) {
                        case 'n' -> Long.valueOf(in.readText());
                        case 'b' -> Boolean.valueOf(in.readText());
                        default -> in.readText();
                    });
        }
        return offset;
    }
}
