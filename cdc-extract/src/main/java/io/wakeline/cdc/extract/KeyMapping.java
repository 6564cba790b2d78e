package io.wakeline.cdc.extract;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.handle.RowUse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which key each row of some tables belongs to, as an order's lines belong to its id. Immutable: each method returns a new one.
 *
 * <p>A change belongs to the key of its new row and to that of its old one. A null key means none. A delete needs the key's columns in its
 * old row, which PostgreSQL sends for a column outside the primary key only with {@code REPLICA IDENTITY FULL}. Without that, an update
 * that moves a row to another key names only the new one.
 *
 * @param <K> the type of the key, which has to implement {@code equals}
 */
public final class KeyMapping<K> {
    /** The key of one table's rows. */
    private record Rule<K>(
            RowUse use,
            BiFunction<Row, @Nullable ObjectMapper, @Nullable K> keyOf,
            LoadingCache<TableSchema, Boolean> oldRowsHaveKey) {
        Rule(RowUse use, BiFunction<Row, @Nullable ObjectMapper, @Nullable K> keyOf) {
            this(
                    use,
                    keyOf,
                    CacheBuilder.newBuilder()
                            .weakKeys()
                            .build(CacheLoader.from(
                                    schema -> use.lackingInOldRows(schema).isEmpty())));
        }
    }

    private final Class<K> type;
    private final List<Rule<K>> rules;

    private KeyMapping(Class<K> type, List<Rule<K>> rules) {
        this.type = type;
        this.rules = rules;
    }

    /** Starts with no table. */
    public static <K> KeyMapping<K> to(Class<K> type) {
        return new KeyMapping<>(type, List.of());
    }

    /** Takes the key from one column of a table or pattern. */
    public KeyMapping<K> column(String table, String column) {
        LoadingCache<TableSchema, TableSchema> alone =
                CacheBuilder.newBuilder().weakKeys().build(CacheLoader.from(schema -> schemaOf(column, schema)));
        return with(new Rule<>(
                new RowUse(TablePattern.parse(table), schema -> requiredColumns(schemaOf(column, schema))),
                (row, json) -> {
                    Cell cell =
                            row.cell(row.schema().find(column).map(Column::name).orElse(column));
                    return cell.isNull()
                            ? null
                            : Row.of(alone.getUnchecked(row.schema()), cell).as(type);
                }));
    }

    /** Computes the key from the rows of a table or pattern. Give the record only the components that the key needs. */
    public <T> KeyMapping<K> from(String table, Class<T> rowType, Function<T, @Nullable K> keyOf) {
        return with(new Rule<>(
                RowUse.of(TablePattern.parse(table), rowType),
                (row, json) -> keyOf.apply(RowEvent.read(row, rowType, json))));
    }

    List<RowUse> uses() {
        return rules.stream().map(Rule::use).toList();
    }

    /** The keys of a change that is not a truncate, by every rule for its table. */
    List<K> keysOf(Change change, @Nullable ObjectMapper json) {
        List<K> keys = new ArrayList<>(2);
        boolean isUpdate = change.operation() == Operation.UPDATE;
        for (Rule<K> rule : rules) {
            if (rule.use().tables().matches(change.table())) {
                // The new row comes first, so that a rule which does not fit the table fails with its own message.
                K key = rule.keyOf().apply(isUpdate ? change.after().over(change.before()) : change.row(), json);
                if (isUpdate
                        && (change.before().isWhole() || rule.oldRowsHaveKey().getUnchecked(change.schema()))) {
                    Optional.ofNullable(rule.keyOf().apply(change.before(), json))
                            .ifPresent(keys::add);
                }
                Optional.ofNullable(key).ifPresent(keys::add);
            }
        }
        return keys;
    }

    private KeyMapping<K> with(Rule<K> rule) {
        return new KeyMapping<>(
                type, Stream.concat(rules.stream(), Stream.of(rule)).toList());
    }

    private List<String> requiredColumns(TableSchema oneColumn) {
        return oneColumn.columnsRequiredBy(type);
    }

    private static TableSchema schemaOf(String column, TableSchema table) {
        return TableSchema.builder(table.table())
                .columns(List.of(table.find(column).orElseGet(() -> table.column(column))))
                .build();
    }
}
