package io.wakeline.cdc.flink;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Converts one table's changes into the rows of a SQL table. Each field is bound to the column that had its name when
 * the job was planned, and follows that column through renames. The field is NULL in rows from before the column was
 * added. The job fails if the column is dropped, another column takes its name, or the key changes.
 */
final class RowDataMapper implements ChangeMapper<RowData> {
    private static final long serialVersionUID = 1;

    private record Binding(TableSchema schema, List<Function<Row, @Nullable Object>> fields, List<Integer> key) {}

    private final String table;
    private final RowType type;
    private final int[] ids;
    private final int[] keyIds;

    /**
     * The number of former column names at planning time. Older schemas, which a job also reads, have no more than
     * this.
     */
    private final int formerNames;

    private final boolean withTime;
    private transient @Nullable Binding binding;

    private RowDataMapper(TableSchema schema, RowType type, int[] ids, boolean withTime) {
        this.table = schema.table().toString();
        this.type = type;
        this.ids = ids;
        this.keyIds = keyIds(schema);
        this.formerNames = schema.formerNames().size();
        this.withTime = withTime;
    }

    /** Throws unless each field has a compatible column. The only supported metadata is the commit time. */
    static RowDataMapper plan(TableSchema schema, RowType type, List<String> metadata) {
        List<String> problems = new ArrayList<>();
        int[] ids = type.getFieldNames().stream()
                .mapToInt(name -> {
                    Optional<Column> column = schema.find(name);
                    if (column.isEmpty()) {
                        problems.add("Table " + schema.table() + " has no column " + name + ". It is " + schema);
                    } else if (!column.get().sent()) {
                        problems.add("The source does not send the generated column " + name + " of " + schema.table()
                                + ". Leave it out, or compute it in Flink");
                    }
                    return column.map(Column::id).orElse(Column.IN_DOUBT);
                })
                .toArray();
        ConfigurationException.throwIfAny(problems);
        RowDataMapper mapper = new RowDataMapper(schema, type, ids, !metadata.isEmpty());
        mapper.alter(schema);
        return mapper;
    }

    @Override
    public void alter(TableSchema schema) {
        bindingOf(schema);
    }

    /**
     * Flink assumes that both halves of an update have the same key, so a key change becomes a delete and an insert.
     */
    @Override
    public void map(Change change, Instant time, Consumer<RowData> out) {
        Binding known = bindingOf(change.schema());
        boolean inPlace = change.operation() == Operation.UPDATE && keepsKey(change, known);
        if (!change.before().isEmpty()) {
            out.accept(convert(inPlace ? RowKind.UPDATE_BEFORE : RowKind.DELETE, change.before(), change, time, known));
        }
        if (!change.after().isEmpty()) {
            out.accept(convert(inPlace ? RowKind.UPDATE_AFTER : RowKind.INSERT, change.after(), change, time, known));
        }
    }

    private static boolean keepsKey(Change update, Binding known) {
        for (int index : known.key()) {
            if (!update.before().cell(index).sameAs(update.after().cell(index))) {
                return false;
            }
        }
        return true;
    }

    private RowData convert(RowKind kind, Row row, Change change, Instant time, Binding known) {
        GenericRowData data = new GenericRowData(kind, ids.length + (withTime ? 1 : 0));
        for (int field = 0; field < ids.length; field++) {
            try {
                data.setField(field, known.fields().get(field).apply(row));
            } catch (ValueRefusedException | ArithmeticException unfit) {
                throw new UnfitValueException(
                        "Flink's " + type.getTypeAt(field),
                        columnOf(field, known.schema()).orElseThrow(),
                        change,
                        "Declare the column with a type that holds it, or as STRING, and start the job again");
            }
        }
        if (withTime) {
            data.setField(ids.length, TimestampData.fromEpochMillis(time.toEpochMilli()));
        }
        return data;
    }

    private Binding bindingOf(TableSchema schema) {
        if (binding == null || !binding.schema().equals(schema)) {
            List<Function<Row, @Nullable Object>> fields = new ArrayList<>();
            for (int field = 0; field < ids.length; field++) {
                fields.add(reader(field, schema));
            }
            if (keyIds.length > 0 && !schema.eventsOnly() && !Arrays.equals(keyIds, keyIds(schema))) {
                throw new ConfigurationException("The key of " + table + " has changed to " + schema.key()
                        + ", and the job was planned with another. Start it again without its state");
            }
            binding = new Binding(
                    schema, fields, schema.key().stream().map(schema::indexOf).toList());
        }
        return binding;
    }

    private Function<Row, @Nullable Object> reader(int field, TableSchema schema) {
        RowType.RowField declared = type.getFields().get(field);
        Column column = columnOf(field, schema).orElse(null);
        if (column == null && (wasDropped(field, schema) || !declared.getType().isNullable())) {
            throw new ConfigurationException("Column " + declared.getName() + " of " + table
                    + (wasDropped(field, schema)
                            ? " was dropped or replaced, and the job reads it. Start the job again without its state"
                            : " is NULL in the rows from before it was added. Declare it without NOT NULL"));
        } else if (column == null) {
            return row -> null;
        } else if (schema.formerNames().size() > formerNames
                && schema.find(declared.getName())
                        .filter(named -> named.id() != column.id())
                        .isPresent()) {
            throw new ConfigurationException("Another column of " + table + " has taken the name " + declared.getName()
                    + ", which the job reads. Start the job again without its state");
        }
        int index = schema.indexOf(column.name());
        Function<Cell, @Nullable Object> converter = FlinkTypes.converter(column.type(), declared.getType())
                .orElseThrow(() -> new ConfigurationException("Column " + column.name() + " of " + table + " is "
                        + column.type() + ", which Flink's " + declared.getType() + " cannot hold. Declare it as "
                        + FlinkTypes.of(column.type()) + ", and start the job without its state"));
        return row -> converter.apply(row.cell(index));
    }

    private Optional<Column> columnOf(int field, TableSchema schema) {
        return schema.columns().stream()
                .filter(column -> column.id() == ids[field])
                .findFirst();
    }

    private static int[] keyIds(TableSchema schema) {
        return schema.key().stream()
                .mapToInt(name -> schema.find(name).orElseThrow().id())
                .sorted()
                .toArray();
    }

    private boolean wasDropped(int field, TableSchema schema) {
        return schema.formerNames().stream().anyMatch(former -> former.id() == ids[field]);
    }
}
