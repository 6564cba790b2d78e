package io.wakeline.cdc.mysql;

import com.google.common.base.CharMatcher;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how the server stores the values of a key that its text does not show. In cp932 two codes can be one
 * character, an undefined byte becomes a question mark, and so does an emoji in the catalog's list of labels. A load that
 * went on from such a text would skip or repeat rows. It keeps the keys that were read last. Any thread may use it.
 */
final class KeyLiterals {
    private static final long MOST_CHARACTERS = 4 << 20;
    private static final int ENTRY_OVERHEAD = 100;

    /** Each has one code for each character, and a character for each code. */
    private static final Set<String> REVERSIBLE = Set.of("utf8mb3", "utf8mb4", "latin1", Charsets.BINARY);

    /** These have one code in every character set. */
    private static final CharMatcher UNAMBIGUOUS = CharMatcher.inRange(' ', 'z').and(CharMatcher.noneOf("?@[\\]^`"));

    private record Value(TableName table, int column, String text) {}

    private final Cache<Value, String> literals = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MOST_CHARACTERS)
            .weigher((Value value, String literal) -> value.text().length() + literal.length() + ENTRY_OVERHEAD)
            .build();

    /** Notes the stored form of each such cell as its row is read. For one thread. */
    static final class Recorder {
        static final Recorder NONE = new Recorder(null, Map.of());

        private final @Nullable KeyLiterals into;

        /** By their columns' places, those of the present row. */
        private final Map<Integer, String> stored;

        private Recorder(@Nullable KeyLiterals into, Map<Integer, String> stored) {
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

        Row record(Row row) {
            if (into != null) {
                stored.forEach((column, literal) -> into.put(row, column, literal));
            }
            return row;
        }
    }

    Recorder recorderOf(TableSpec table) {
        Map<Integer, String> stored = new HashMap<>();
        table.key().stream()
                .flatMap(name -> table.find(name).stream())
                .filter(KeyLiterals::mayDiffer)
                .forEach(column -> stored.put(table.columns().indexOf(column), ""));
        return stored.isEmpty() ? Recorder.NONE : new Recorder(this, stored);
    }

    /** Whether the text is enough to find the value in the server's order. */
    static boolean isExact(ColumnSpec column, String text) {
        return !mayDiffer(column) || (!column.type().hasLabels() && UNAMBIGUOUS.matchesAllOf(text));
    }

    /** A label's number, or a text's bytes in hexadecimal. Empty if that value was not read lately. */
    Optional<String> of(Row key, int index) {
        return Optional.ofNullable(literals.getIfPresent(valueOf(key, index)));
    }

    private void put(Row row, int index, String literal) {
        if (row.cell(index).hasValue()) {
            literals.put(valueOf(row, index), literal);
        }
    }

    private static Value valueOf(Row row, int index) {
        Cell cell = row.cell(index);
        return new Value(row.schema().table(), cell.column().id(), cell.asText());
    }

    private static boolean mayDiffer(ColumnSpec column) {
        DataType type = column.type();
        return type.hasLabels()
                ? type.labels().stream().anyMatch(label -> label.isEmpty() || label.contains("?"))
                        || type.labels().isEmpty()
                        || Set.copyOf(type.labels()).size() < type.labels().size()
                : type.holdsText() && !REVERSIBLE.contains(type.charset());
    }
}
