package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change as the source wrote it.
 *
 * @param transaction the source's id of the change's transaction
 */
public record SourceChange(
        long transaction,
        Operation operation,
        TableSchema schema,
        @Nullable Row before,
        @Nullable Row after) {
    Stream<Row> images() {
        return Stream.of(before, after).filter(Objects::nonNull);
    }

    /** About how much memory it holds. */
    long size() {
        return (before == null ? 0 : before.size())
                + (after == null ? 0 : after.size())
                + 3L * LoadSettings.ROW_OVERHEAD;
    }

    /**
     * Returns this change under another schema, matching cells by name. A source can only guess the schema of a stale
     * table.
     */
    SourceChange in(TableSchema exact) {
        return schema.equals(exact)
                ? this
                : new SourceChange(transaction, operation, exact, reshaped(before, exact), reshaped(after, exact));
    }

    private @Nullable Row reshaped(@Nullable Row row, TableSchema exact) {
        if (row == null) {
            return null;
        }
        RowBuilder cells = new RowBuilder(exact);
        for (Column column : exact.columns()) {
            schema.find(column.name())
                    .filter(found -> found.type().kind() == column.type().kind())
                    .ifPresentOrElse(found -> cells.addCell(row.cell(found.name())), cells::addAbsent);
        }
        return cells.build();
    }
}
