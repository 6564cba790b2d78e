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
 * Remembers how the server stores the values of a key that its text does not show. In cp932 two codes can be one
 * character, an undefined byte becomes a question mark, and so does an emoji in the catalog's list of labels. A load that
 * went on from such a text would skip or repeat rows. It keeps the keys that the stream has brought
 * lately, so that they can be compared with a load's cursor. {@link KnownTables} keeps the cursors.
 */
final class KeyLiterals {
    private static final long MOST_CHARACTERS = 4 << 20;
    private static final int ENTRY_OVERHEAD = 100;

    /** Each has one code for each character, and a character for each code. */
    private static final Set<String> REVERSIBLE = Set.of("utf8mb3", "utf8mb4", "latin1", Charsets.BINARY);

    /** These have one code in every character set. */
    private static final CharMatcher UNAMBIGUOUS = CharMatcher.inRange(' ', 'z').and(CharMatcher.noneOf("?@[\\]^`"));

    /** By the texts of the whole key, since one column's text may stand for other bytes in the next row. */
    private record Key(TableName table, List<String> texts) {}

    private final Cache<Key, StoredKey> recent = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MOST_CHARACTERS)
            .weigher((Key key, StoredKey stored) -> ENTRY_OVERHEAD
                    + Stream.concat(stored.texts().stream(), stored.literals().stream())
                            .mapToInt(String::length)
                            .sum())
            .build();

    /** Notes the stored form of each such cell as its row is read. For one thread. */
    static final class Recorder {
        static final Recorder NONE = new Recorder(null, List.of(), Map.of());

        private final @Nullable KeyLiterals into;

        /** By their columns' places, those of the present row. */
        private final Map<Integer, String> stored;

        /** The places of the key's columns. */
        private final List<Integer> key;

        private Recorder(@Nullable KeyLiterals into, List<Integer> key, Map<Integer, String> stored) {
            this.key = key;
            this.into = into;
            this.stored = stored;
        }

        boolean wants(int column) {
            return stored.containsKey(column);
        }

        /** Has a reader of text note its bytes too. */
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

        /** Takes the row that the stream has just brought. */
        Row record(Row row) {
            KeyLiterals all = into;
            if (all != null) {
                keyOf(row)
                        .ifPresent(found -> all.recent.put(new Key(row.schema().table(), found.texts()), found));
            }
            return row;
        }

        /** Takes the row that was just read. Empty if its table's keys are all exact. */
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

    /** Empty if the stream has not brought that key lately. */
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
