package io.wakeline.cdc.debezium;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import java.time.DateTimeException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/** Reads the connector's rows of one table, for as long as they keep one shape. */
final class StructReader {
    private final TableSchema table;
    private final Schema shape;
    private final RowBuilder builder;

    private final List<Field> unread;

    StructReader(TableSchema table, Schema shape, Predicate<String> wanted) {
        this.unread = shape.fields().stream()
                .filter(field ->
                        wanted.test(field.name()) && table.find(field.name()).isEmpty())
                .toList();
        this.table = table;
        this.shape = shape;
        this.builder = new RowBuilder(table);
    }

    /** The wanted fields that the table has no column for. */
    List<Field> unread() {
        return unread;
    }

    boolean reads(Schema other) {
        return shape.equals(other);
    }

    Row after(Struct image) {
        return read(image, List.of());
    }

    /**
     * Reads an old row. If the server sends only the identity columns, the connector fills the others with fake values,
     * which are ignored.
     */
    Row before(Struct image) {
        return read(image, table.identity());
    }

    private Row read(Struct image, List<String> only) {
        for (Column column : table.columns()) {
            Field field = shape.field(column.name());
            // Struct.get would give the column's default in place of NULL.
            Object value = field == null ? null : image.getWithoutDefault(column.name());
            if (field == null
                    || !column.sent()
                    || Values.isUnavailable(value)
                    || !(only.isEmpty() || only.contains(column.name()))) {
                builder.addAbsent();
                continue;
            }
            try {
                builder.add(
                        value == null
                                ? null
                                : Values.convert(value, column.type().kind()));
            } catch (ClassCastException | IllegalArgumentException | ArithmeticException | DateTimeException unfit) {
                // The cause would show the value.
                throw new WakelineException("The connector sent a value for column " + column.name() + " of "
                        + table.table() + " that is not a valid " + column.type() + ". If the column was altered: "
                        + Failures.startOver());
            }
        }
        return builder.build();
    }
}
