package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/**
 * Checks that the connector's tables keep the schemas that they were loaded with. The only supported change is a new,
 * empty column.
 */
final class TableSchemas {
    private static final Pattern COMMENT = Pattern.compile("(?s)/\\*(?!M?!).*?\\*/");

    /** DDL that leaves every row as it is. */
    private static final Pattern HARMLESS = Pattern.compile(
            "(?is)(create\\s+(unique\\s+)?index|drop\\s+index(?!\\s+\\W?primary)|create\\s+table\\s+if\\s+not\\s+exists)\\s.*"
                    + "|alter\\s+table\\s+\\S+\\s+add\\s+(?!.*\\b(not\\s+null|default(?!\\s+null)|as|auto_increment|identity|serial|primary|references|partition)\\b)"
                    + "([^,(]|\\([^()]*\\))*");

    private final BridgeState state;
    private final ServerCatalog catalog;
    private final Function<TableName, Predicate<String>> listed;
    private final Map<TableName, StructReader> readers = new HashMap<>();

    TableSchemas(BridgeState state, ServerCatalog catalog, Function<TableName, Predicate<String>> listed) {
        this.state = state;
        this.catalog = catalog;
        this.listed = listed;
    }

    /** Detects schema changes that send no DDL and do not change the shape of the connector's rows. */
    static boolean stillFits(TableSchema known, TableSchema now) {
        return known.key().equals(now.key())
                && known.identity().equals(now.identity())
                && known.columns().stream()
                        .allMatch(old -> now.columns().stream()
                                .anyMatch(column -> column.name().equals(old.name())
                                        && column.sent() == old.sent()
                                        && (column.type().equals(old.type())
                                                || isSameTime(old.type(), column.type()))));
    }

    /** A table that was loaded under format 1 has six digits for any time that has fewer. */
    private static boolean isSameTime(ColumnType known, ColumnType now) {
        return known.precision() == 6
                && EnumSet.of(ValueKind.TIME, ValueKind.TIMESTAMP, ValueKind.INSTANT)
                        .contains(known.kind())
                && known.sourceName().equals(now.sourceName())
                && now.widensTo(known);
    }

    static boolean isHarmless(String ddl) {
        return HARMLESS.matcher(COMMENT.matcher(ddl).replaceAll(" ").strip()).matches();
    }

    StructReader reader(TableSchema known, Struct change) throws SQLException {
        Schema shape = change.schema().field("after").schema();
        Struct after = change.getStruct("after");
        Predicate<Field> hasValue = field -> after != null && after.getWithoutDefault(field.name()) != null;
        StructReader reader = readers.get(known.table());
        if (reader == null || !reader.reads(shape) || reader.unread().stream().anyMatch(hasValue)) {
            // A connector with no schema history may give old rows the current columns, so only a value proves that a
            // column existed.
            reader = new StructReader(
                    extended(known, shape, state.history().isEmpty() ? hasValue : field -> true),
                    shape,
                    listed.apply(known.table()));
            readers.put(known.table(), reader);
        }
        return reader;
    }

    private TableSchema extended(TableSchema known, Schema shape, Predicate<Field> isThere) throws SQLException {
        TableName name = known.table();
        Predicate<String> wanted = listed.apply(name);
        List<Column> columns = new ArrayList<>(known.columns());
        for (Column column : columns) {
            if (shape.field(column.name()) == null && column.sent() && wanted.test(column.name())) {
                throw Failures.altered(name, "has changes that lack its column " + column.name());
            }
        }
        for (Field field : shape.fields()) {
            if (wanted.test(field.name())
                    && columns.stream().noneMatch(column -> column.name().equals(field.name()))) {
                Column added = catalog.addedEmpty(name, field.name())
                        .orElseThrow(() -> Failures.altered(name, "has a new column " + field.name() + " with values"));
                if (isThere.test(field)) {
                    columns.add(state.identify(name, added));
                }
            }
        }
        TableSchema schema = known.toBuilder().columns(columns).build();
        if (!schema.equals(known)) {
            state.remember(schema);
        }
        return schema;
    }
}
