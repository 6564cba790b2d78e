package io.wakeline.cdc.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeSource;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TestSourceTest extends SourceContract {
    private static final String TABLE = "a.items";
    private static final TableSchema ITEMS = TableSchema.builder(TABLE)
            .column("id", ValueKind.INT32)
            .column("name", ValueKind.TEXT)
            .key("id")
            .build();

    private final TestSource source = new TestSource();

    @Override
    protected ChangeSource newSource() {
        return source;
    }

    @Override
    protected TableName createTable() {
        source.createTable(ITEMS);
        return ITEMS.table();
    }

    @Override
    protected void insert(int... ids) {
        TestTransaction transaction = source.begin();
        IntStream.of(ids).forEach(id -> transaction.insert(TABLE, id, "row " + id));
        transaction.commit();
    }

    @Override
    protected void insertAndRollBack(int id) {
        source.begin().insert(TABLE, id, "").rollback();
    }

    @Override
    protected void rename(int id, String name) {
        source.update(TABLE, id, name);
    }

    @Override
    protected void delete(int id) {
        source.delete(TABLE, id);
    }

    @Override
    protected void addNote(int id, String note) {
        source.alterTable(ITEMS.toBuilder().column("note", ValueKind.TEXT).build());
        source.update(TABLE, id, "", note);
    }

    @Test
    void aTransactionThatBreaksAKeyChangesNothing() {
        assertThatThrownBy(() -> insert(1, 2, 1)).hasMessageContaining("already has a row with the key {id=1}");
        assertThatThrownBy(() -> delete(2)).hasMessageContaining("has no row with the key {id=2}");
    }
}
