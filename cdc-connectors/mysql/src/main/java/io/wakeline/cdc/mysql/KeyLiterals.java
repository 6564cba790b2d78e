package io.wakeline.cdc.mysql;

import com.google.common.base.CharMatcher;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how the server stores key values whose text is ambiguous. In cp932 two codes can be one character, an
 * undefined byte becomes a question mark, and so does an emoji in the catalog's list of labels. A load that resumed
 * from such a text would skip or repeat rows. This class keeps the stream's recent keys, so that they can be compared
 * with a load's cursor. {@link KnownTables} keeps the cursors.
 */
final class KeyLiterals {
    private static final long MOST_CHARACTERS = 4 << 20;
    private static final int ENTRY_OVERHEAD = 100;

    /** Character sets that map codes to characters one to one. */
    private static final Set<String> REVERSIBLE = Set.of("utf8mb3", "utf8mb4", "latin1", Charsets.BINARY);

    /** These have one code in every character set. */
    private static final CharMatcher UNAMBIGUOUS = CharMatcher.inRange(' ', 'z').and(CharMatcher.noneOf("?@[\\]^`"));

    /** Includes the texts of the whole key, since one column's text may stand for other bytes in another row. */
    private record Key(TableName table, List<String> texts) {}

    private final Cache<Key, StoredKey> recent = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MOST_CHARACTERS)
            .weigher((Key key, StoredKey stored) -> ENTRY_OVERHEAD
                    + Stream.concat(stored.texts().stream(), stored.literals().stream())
                            .mapToInt(String::length)
                            .sum())
            .build();

    /** Records the stored form of each ambiguous key cell as its row is read. Not thread-safe. */
    static final class Recorder {
        static final Recorder NONE = new Recorder(null, List.of(), Map.of());

        private final @Nullable KeyLiterals into;

        /** The stored forms in the current row, by column index. */
        private final Map<Integer, String> stored;

        /** The indexes of the key's columns. */
        private final List<Integer> key;

        private Recorder(@Nullable KeyLiterals into, List<Integer> key, Map<Integer, String> stored) {
            this.key = key;
            this.into = into;
            this.stored = stored;
        }

        boolean wants(int column) {
            return stored.containsKey(column);
        }

        /** Wraps a text reader so that it also records the raw bytes. */
        StreamCells.Reader ofText(int column, StreamCells.Reader reader) {
            return (in, row) -> {
                stored.put(
                        column,
                        Literals.bytes(Arrays.copyOfRange(in.array(), in.skip(0), in.skip(0) + in.remaining())));
                reader.add(in, row);
            };
        }

        /** Notes the number of an ENUM's label, or the bits of a SET. */
        void number(int column, String digits) {
            stored.put(column, digits);
        }

        /** Remembers the key of the row that was just read from the stream. */
        Row record(Row row) {
            KeyLiterals all = into;
            if (all != null) {
                keyOf(row)
                        .ifPresent(found -> all.recent.put(new Key(row.schema().table(), found.texts()), found));
            }
            return row;
        }

        /** The stored key of the row that was just read. Empty if the table's keys are unambiguous. */
        Optional<StoredKey> keyOf(Row row) {
            return stored.isEmpty() || !key.stream().map(row::cell).allMatch(Cell::hasValue)
                    ? Optional.empty()
                    : Optional.of(new StoredKey(
                            key.stream().map(index -> row.cell(index).asText()).toList(),
                            key.stream()
                                    .map(index -> stored.getOrDefault(index, ""))
                                    .toList()));
        }
    }

    Recorder recorderOf(TableSpec table) {
        List<Integer> key = table.key().stream()
                .flatMap(name -> table.find(name).stream())
                .map(table.columns()::indexOf)
                .toList();
        Map<Integer, String> stored = new HashMap<>();
        key.stream().filter(index -> mayDiffer(table.columns().get(index))).forEach(index -> stored.put(index, ""));
        return stored.isEmpty() ? Recorder.NONE : new Recorder(this, key, stored);
    }

    static boolean isReversible(String charset) {
        return REVERSIBLE.contains(charset);
    }

    /** Whether the text is enough to find the value in the server's order. */
    static boolean isExact(ColumnSpec column, String text) {
        return !mayDiffer(column) || (!column.type().hasLabels() && UNAMBIGUOUS.matchesAllOf(text));
    }

    /** Empty if the stream has not had that key recently. */
    Optional<StoredKey> find(Row key) {
        return Optional.ofNullable(recent.getIfPresent(new Key(key.schema().table(), StoredKey.textsOf(key))));
    }

    private static boolean mayDiffer(ColumnSpec column) {
        DataType type = column.type();
        return type.hasLabels()
                ? type.labels().stream().anyMatch(label -> label.isEmpty() || label.contains("?"))
                        || type.labels().isEmpty()
                        || Set.copyOf(type.labels()).size() < type.labels().size()
                : type.holdsText() && !isReversible(type.charset());
    }
}
