package io.wakeline.cdc.jdbc.internal.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.CopyReader;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads one table from both sides, and gives each row as its key and a hash of its values in one common form. */
final class RowDigests {
    interface Visitor {
        /** The sign is 1 for the source and -1 for the target. */
        void visit(String key, long keyHash, long rowHash, int sign);
    }

    private final SourceRows source;
    private final CopyReader.Table copy;
    private final List<Column> columns;
    private final int[] inSource;
    private final int[] keyColumns;
    private final MessageDigest digest;

    /** The delivered schema has the target's names, and the ids of the logged one. */
    RowDigests(SourceRows source, CopyReader target, TableSchema logged, TableSchema delivered) throws IOException {
        this.source = source;
        List<Integer> ids = logged.columns().stream().map(Column::id).toList();
        columns =
                delivered.columns().stream().filter(column -> !column.derived()).toList();
        copy = target.open(logged.table(), columns);
        Comparer.requireNone(
                logged.table(),
                columns.stream().filter(column -> !ids.contains(column.id())).toList());
        inSource = columns.stream().mapToInt(column -> ids.indexOf(column.id())).toArray();
        List<String> key =
                delivered.keySchema().columns().stream().map(Column::name).toList();
        keyColumns = IntStream.range(0, columns.size())
                .filter(index -> key.contains(columns.get(index).name())
                        && columns.get(index).sent())
                .toArray();
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** The target comes first, so that it is never ahead of the source. */
    void scan(Visitor visitor) throws IOException {
        copy.scan(values -> visit(values, -1, visitor));
        source.scan(row -> visit(valuesOf(row), 1, visitor));
    }

    /** The key of a row of the logged schema. */
    String keyOf(Row row) {
        return keyOf(valuesOf(row));
    }

    private String keyOf(List<String> values) {
        return IntStream.of(keyColumns)
                .mapToObj(index -> columns.get(index).name() + "=" + values.get(index))
                .collect(Collectors.joining(", "));
    }

    private void visit(List<String> values, int sign, Visitor visitor) {
        String key = keyOf(values);
        visitor.visit(key, hash(key), hash(String.join("\0", values)), sign);
    }

    private long hash(String text) {
        return ByteReader.longAt(digest.digest(text.getBytes(UTF_8)), 0);
    }

    private List<String> valuesOf(Row row) {
        String[] values = new String[columns.size()];
        Arrays.setAll(values, index -> copy.textOf(index, row.cell(inSource[index])));
        return Arrays.asList(values);
    }
}
