package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes random changes to a test source, from a seed: row changes, and each other kind of event that a
 * {@code TableSink} must handle.
 */
final class RandomHistory {
    static final String ITEMS = "contract.items";
    static final String PARENTS = "contract.parents";
    static final String CHILDREN = "contract.children";

    /** The first and the last item. Nothing deletes them, so a copy that lacks one is partial. */
    static final List<Integer> ENDS = List.of(0, 999);

    /** What happens besides ordinary changes. */
    enum Event {
        NULLS,
        UNSENT_VALUES,
        CHANGED_KEYS,
        TRUNCATE,
        NEW_COLUMN,
        NEW_COLUMN_WITH_DEFAULT,
        RENAMED_COLUMN,
        SWAPPED_NAMES,
        DROPPED_COLUMN,
        WIDER_COLUMN,
        DROPPED_PARTITION,
        CASCADES,
        RELOAD
    }

    private static final int FIXED_COLUMNS = 3;
    private static final int KEYS = 40;

    private final Runnable reload;
    private final TestSource source;
    private final Random random;
    private int names;

    RandomHistory(TestSource source, Runnable reload, Random random) {
        this.reload = reload;
        this.source = source;
        this.random = random;
    }

    void createTables() {
        source.createTable(TableSchema.builder(ITEMS)
                .column("id", ValueKind.INT32)
                .column("region", ValueKind.INT32)
                .column("body", ValueKind.TEXT)
                .column("amount", ValueKind.INT32)
                .column("name", ValueKind.TEXT)
                .column("note", ValueKind.TEXT)
                .key("id")
                .build());
        source.createTable(TableSchema.builder(PARENTS)
                .column("id", ValueKind.INT32)
                .key("id")
                .build());
        source.createTable(TableSchema.builder(CHILDREN)
                .column("id", ValueKind.INT32)
                .column("parent", ValueKind.INT32)
                .key("id")
                .cascades(List.of(new Cascade(
                        "parent",
                        List.of(2),
                        TableName.parse(PARENTS),
                        List.of("id"),
                        Cascade.Action.FOLLOW,
                        Cascade.Action.FOLLOW,
                        List.of(Cascade.Match.EXACT),
                        false)))
                .build());
        TestTransaction rows = source.begin();
        IntStream.range(0, 3).forEach(id -> rows.insert(PARENTS, id));
        IntStream.range(0, 9).forEach(id -> rows.insert(CHILDREN, id, id % 3));
        fill(rows).commit();
    }

    /** A few transactions of inserts, updates and deletes, which often touch the same keys. */
    void change() {
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            Set<Integer> present = source.rows(ITEMS).stream()
                    .map(row -> (int) row.cell("id").asLong())
                    .collect(Collectors.toSet());
            TestTransaction changes = source.begin();
            for (int id : random.ints(6, 1, KEYS / 2).toArray()) {
                if (present.add(id)) {
                    changes.insert(ITEMS, item(id));
                } else if (random.nextBoolean()) {
                    changes.update(ITEMS, item(id));
                } else {
                    present.remove(id);
                    changes.delete(ITEMS, id);
                }
            }
            changes.commit();
        }
    }

    /** Causes the event. Its effect shows in rows that {@link #change} never touches. */
    void make(Event event) {
        switch (event) {
            case NULLS ->
                source.update(
                        ITEMS,
                        Arrays.copyOf(Arrays.copyOf(item(0), 2), columns().size()));
            case UNSENT_VALUES -> ENDS.forEach(id -> source.update(ITEMS, withLargeBody(id)));
            case CHANGED_KEYS -> swapKeys();
            case TRUNCATE -> {
                source.insert(ITEMS, item(KEYS));
                fill(source.begin().truncate(ITEMS)).commit();
            }
            case NEW_COLUMN -> source.addColumn(ITEMS, newName(), ValueKind.TEXT, null);
            case NEW_COLUMN_WITH_DEFAULT -> source.addColumn(ITEMS, newName(), ValueKind.TEXT, "by default");
            case RENAMED_COLUMN ->
                rename(Map.of(columns().get(FIXED_COLUMNS + 1).name(), newName()));
            case SWAPPED_NAMES -> {
                String first = columns().get(FIXED_COLUMNS).name();
                String second = columns().get(FIXED_COLUMNS + 1).name();
                String spare = newName();
                List.of(Map.of(first, spare), Map.of(second, first), Map.of(spare, second))
                        .forEach(this::rename);
            }
            case DROPPED_COLUMN -> {
                Column last = columns().get(columns().size() - 1);
                alter(columns -> columns.subList(0, columns.size() - 1));
                source.addColumn(ITEMS, last.name(), ValueKind.TEXT, null);
            }
            case WIDER_COLUMN ->
                alter(columns -> columns.stream()
                        .map(old -> old.id() == FIXED_COLUMNS + 1
                                ? new Column(old.id(), old.name(), ColumnType.of(ValueKind.INT64), true, null)
                                : old)
                        .toList());
            case DROPPED_PARTITION -> source.dropPartition(ITEMS, "region", 1);
            case CASCADES ->
                source.begin()
                        .delete(PARENTS, 0)
                        .updateKey(PARENTS, List.of(1), 7)
                        .commit();
            case RELOAD -> reload.run();
        }
    }

    /**
     * Updates the {@link #ENDS} rows without changing their bodies, which a source like PostgreSQL then omits if they
     * are large.
     */
    void touchEnds() {
        for (Row row : source.rows(ITEMS)) {
            if (ENDS.contains((int) row.cell("id").asLong()) && row.cell("body").hasValue()) {
                source.update(
                        ITEMS,
                        row.with("region", 2 + random.nextInt(9))
                                .toMap()
                                .values()
                                .toArray());
            }
        }
    }

    /** Two rows with large values trade keys, by way of a third. */
    private void swapKeys() {
        Object[] first = withLargeBody(KEYS + 1);
        Object[] second = withLargeBody(KEYS + 2);
        source.begin().insert(ITEMS, first).insert(ITEMS, second).commit();
        TestTransaction swap = source.begin();
        BiConsumer<Object[], Integer> move = (row, to) -> {
            Object from = row[0];
            row[0] = to;
            swap.updateKey(ITEMS, List.of(from), row);
        };
        move.accept(first, KEYS + 3);
        move.accept(second, KEYS + 1);
        move.accept(first, KEYS + 2);
        swap.commit();
    }

    private TestTransaction fill(TestTransaction rows) {
        IntStream.range(0, KEYS).forEach(id -> rows.insert(ITEMS, item(id)));
        return rows.insert(ITEMS, item(ENDS.get(1)));
    }

    private Object[] withLargeBody(int id) {
        Object[] row = item(id);
        row[2] = String.valueOf(random.nextInt(10)).repeat(2100) + id;
        return row;
    }

    private Object[] item(int id) {
        return columns().stream()
                .map(column -> switch (column.name()) {
                    case "id" -> id;
                    case "region" -> ENDS.contains(id) ? 0 : id % 3;
                    default ->
                        switch (column.type().kind()) {
                            case INT32 -> (Object) random.nextInt(1000);
                            case INT64 -> (Object) (random.nextInt(1000) + (1L << 40));
                            default -> "it's \"" + random.nextInt(1000) + "\"";
                        };
                })
                .toArray();
    }

    private void rename(Map<String, String> newNames) {
        alter(columns -> columns.stream()
                .map(old -> new Column(old.id(), newNames.getOrDefault(old.name(), old.name()), old.type(), true, null))
                .toList());
    }

    private void alter(UnaryOperator<List<Column>> change) {
        source.alterTable(source.schema(TableName.parse(ITEMS)).toBuilder()
                .columns(change.apply(columns()))
                .build());
    }

    private List<Column> columns() {
        return source.schema(TableName.parse(ITEMS)).columns();
    }

    private String newName() {
        return "column" + ++names;
    }
}
