package io.wakeline.cdc.spi;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the rows that a {@link TableSink} has committed, to compare them with the source's. Not thread-safe. */
public interface CopyReader extends Closeable {
    /** Returns the sink's current checkpoint, or {@link Checkpoint#START} if it has none. */
    Checkpoint checkpoint() throws IOException;

    /**
     * Opens the visible copy of a table, to read these columns.
     *
     * @throws TableRefusedException if the table cannot be compared. The message gives the reason, for example "the
     *     target has no such table"
     */
    Table open(TableName table, List<Column> columns) throws IOException;

    /**
     * Opens the part of a table's visible copy that lies within the bounds, which select one source table's tags and
     * exclude old row versions. Each condition has at most one value.
     */
    default Table open(TableName table, List<Column> columns, Bounds rows) throws IOException {
        List<Bounds.Condition> conditions = rows.conditions();
        List<Column> read = Stream.concat(columns.stream(), conditions.stream().map(Bounds.Condition::column))
                .distinct()
                .toList();
        Table all = open(table, read);
        Map<Integer, String> wanted = new HashMap<>();
        for (Bounds.Condition condition : conditions) {
            int index = read.indexOf(condition.column());
            wanted.put(
                    index,
                    all.textOf(
                            index,
                            condition.cell(
                                    condition instanceof Bounds.OneOf one
                                            ? one.values().get(0)
                                            : null)));
        }
        return rows.isAll()
                ? all
                : new Table() {
                    @Override
                    public void scan(Consumer<List<String>> action) throws IOException {
                        all.scan(texts -> {
                            if (wanted.entrySet().stream()
                                    .allMatch(text -> texts.get(text.getKey()).equals(text.getValue()))) {
                                action.accept(texts.subList(0, columns.size()));
                            }
                        });
                    }

                    @Override
                    public String textOf(int column, Cell cell) {
                        return all.textOf(column, cell);
                    }
                };
    }

    /**
     * Returns false if the target is known to have no copy of the table, for example after both the table and its copy
     * were dropped.
     */
    default boolean has(TableName table) throws IOException {
        return true;
    }

    /**
     * Returns the schema that the copy was written with, if the target records it. Used instead of the instance's maps
     * when those are not given.
     */
    default Optional<TableSchema> recordedSchema(TableName table) throws IOException {
        return Optional.empty();
    }

    @Override
    default void close() throws IOException {}

    /** The rows of one table's copy, with each value as text. Two texts are equal only if their values are. */
    interface Table {
        /** Passes each row's texts to the consumer, in column order. May be called again to examine differences. */
        void scan(Consumer<List<String>> rows) throws IOException;

        /** Returns the rows with a hash over all their columns, if the target's server can compute one. */
        default Optional<HashedRows<List<String>>> hashed() {
            return Optional.empty();
        }

        /**
         * Converts a source cell to the text that {@link #scan} would give for it in the column at this index. Called
         * from another thread during a scan.
         */
        String textOf(int column, Cell cell);

        /**
         * Creates a table from rows given as maps from column name to value. Each value has the form of
         * {@link Cell#value} or {@link Cell#asText}.
         */
        static Table of(List<Column> columns, Iterable<? extends Map<String, ?>> rows) {
            List<TableSchema> alone = columns.stream()
                    .map(column -> TableSchema.builder("compared.value")
                            .columns(List.of(column))
                            .build())
                    .toList();
            return new Table() {
                @Override
                public void scan(Consumer<List<String>> action) {
                    rows.forEach(row -> action.accept(IntStream.range(0, columns.size())
                            .mapToObj(index ->
                                    text(index, row.get(columns.get(index).name())))
                            .toList()));
                }

                @Override
                public String textOf(int column, Cell cell) {
                    return cell.hasValue() && columns.get(column).sent() ? "'" + cell.asText() + "'" : "NULL";
                }

                private String text(int column, @Nullable Object value) {
                    return value instanceof String text
                            ? "'" + text + "'"
                            : textOf(column, Row.of(alone.get(column), value).cell(0));
                }
            };
        }
    }
}
