package io.wakeline.cdc.mysql;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import java.util.Optional;

/**
 * A key as the log has it, and as the server stores it.
 *
 * @param texts of its cells, in the key's order
 * @param literals for each cell a label's number, or a text's bytes in hexadecimal; empty for any other type
 */
record StoredKey(List<String> texts, List<String> literals) {
    /** Takes a row that has only the key's columns. */
    static List<String> textsOf(Row key) {
        return Streams.stream(key).map(Cell::asText).toList();
    }

    static Optional<StoredKey> find(Row key, List<StoredKey> among) {
        List<String> texts = textsOf(key);
        return among.stream().filter(stored -> stored.texts().equals(texts)).findFirst();
    }

    static StoredKey readFrom(ByteReader in) {
        return new StoredKey(in.readAll(in::readText), in.readAll(in::readText));
    }

    void writeTo(ByteWriter out) {
        out.writeAll(texts, out::writeText);
        out.writeAll(literals, out::writeText);
    }
}
