package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Declarations;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.PlannedTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes one table through the steps of {@link Declarations}, as its columns are created or altered. */
final class DeclarationSteps {
    private final Dialect dialect;
    private final TableName table;
    private final Supplier<Session> ddl;

    /** Maps each created or altered column to its previous definition, if any. */
    private final Map<Column, Optional<Column>> earlier = new LinkedHashMap<>();

    private boolean isNew;

    DeclarationSteps(Dialect dialect, TableName table, Supplier<Session> ddl) {
        this.dialect = dialect;
        this.table = table;
        this.ddl = ddl;
    }

    void created(TableSchema schema) {
        isNew = true;
        schema.columns().forEach(this::added);
    }

    void added(Column column) {
        earlier.put(column, Optional.empty());
    }

    /** Call this before the column is altered. */
    void kept(Column was, Column now, TableSchema schema) throws SQLException {
        if (isOn() && !was.equals(now)) {
            earlier.put(now, Optional.of(was));
            Column before = translated(was, schema);
            Column after = translated(now, schema);
            declarations().release(connection(), table, before, after);
            if (before.declaration().hasTypeOf(after.declaration())
                    && before.name().equals(after.name())) {
                // A generated column is kept only if its inputs have the source's labels.
                declarations().admit(connection(), table, before, after);
            }
        }
    }

    /** Call this before any value is written. */
    void admit(PlannedTable planned) throws SQLException {
        for (Column given : isOn() ? planned.schema().columns() : List.<Column>of()) {
            Column column = translated(given, planned.schema());
            Column before = earlier.getOrDefault(given, Optional.of(given))
                    .map(old -> translated(old, planned.schema()))
                    .orElse(null);
            if (before != null) {
                declarations().convert(connection(), table, before, column, planned);
            }
            if (!column.declaration().needs().isEmpty()) {
                declarations().admit(connection(), table, before, column);
            }
        }
    }

    /** Call this once the existing rows have values for their new columns. */
    void apply(@Nullable TableSchema before, TableSchema after) throws SQLException {
        if (isOn()) {
            for (Map.Entry<Column, Optional<Column>> column : earlier.entrySet()) {
                declarations()
                        .apply(
                                connection(),
                                table,
                                column.getValue()
                                        .map(old -> translated(old, after))
                                        .orElse(null),
                                translated(column.getKey(), after));
            }
            if (isNew || before != null) {
                declarations().identify(connection(), table, isNew ? null : before, after);
            }
        }
    }

    /** The column with its declaration in the target's SQL. */
    Column translated(Column column, TableSchema schema) {
        return declarations()
                .translate(column, new TableName(table.schema(), schema.table().name()));
    }

    /** These steps need transactional DDL. Without it, even asking for the DDL session would force a commit. */
    private boolean isOn() {
        return dialect.hasTransactionalDdl();
    }

    private Declarations declarations() {
        return dialect.declarations();
    }

    private Connection connection() throws SQLException {
        return ddl.get().connection();
    }
}
