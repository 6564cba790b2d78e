package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction on a {@link TestSource}. Its changes are invisible until {@link #commit}. Values are given in column
 * order.
 */
public final class TestTransaction {
    /**
     * A value for updates that leaves a column unchanged and omits it from the change, as PostgreSQL does with a large
     * value.
     */
    public static final Object UNSENT = new Object();

    private final TestSource source;
    private final List<Step> steps = new ArrayList<>();
    private boolean ended;

    TestTransaction(TestSource source) {
        this.source = source;
    }

    /** Adds a row, with a value for each column. */
    public TestTransaction insert(String table, @Nullable Object... values) {
        return write(table, null, row(table, values));
    }

    /** Replaces the row that has the same key. */
    public TestTransaction update(String table, @Nullable Object... values) {
        Row row = row(table, values);
        return write(table, Tables.keyOf(row), row);
    }

    /** Replaces the row that has the old key with a row that has a new key. */
    public TestTransaction updateKey(String table, List<?> oldKey, @Nullable Object... values) {
        return write(table, key(table, oldKey.toArray()), row(table, values));
    }

    /** Removes the row that has this key. */
    public TestTransaction delete(String table, Object... key) {
        return write(table, key(table, key), null);
    }

    /** Removes every row of the table. */
    public TestTransaction truncate(String table) {
        return add(new Step.Truncate(TableName.parse(table)));
    }

    /**
     * Commits the transaction. Throws, and changes nothing, if a key is duplicated or a row to change does not exist.
     */
    public void commit() {
        end();
        source.commit(steps);
    }

    /** Discards the transaction, leaving no trace in the source. */
    public void rollback() {
        end();
    }

    private Row row(String table, @Nullable Object[] values) {
        RowBuilder row = new RowBuilder(source.schema(TableName.parse(table)));
        for (Object value : values) {
            if (UNSENT.equals(value)) {
                row.addAbsent();
            } else {
                row.add(value);
            }
        }
        return row.build();
    }

    private Row key(String table, Object[] values) {
        return Row.of(Tables.keySchema(source.schema(TableName.parse(table))), values);
    }

    private TestTransaction write(String table, @Nullable Row oldKey, @Nullable Row row) {
        TableName name = TableName.parse(table);
        return add(new Step.Write(name, oldKey, row, source.omitsLargeValues(name)));
    }

    private TestTransaction add(Step step) {
        requireOpen();
        steps.add(step);
        return this;
    }

    private void end() {
        requireOpen();
        ended = true;
    }

    private void requireOpen() {
        if (ended) {
            throw new WakelineException("This transaction has ended");
        }
    }
}
