package io.wakeline.cdc.debezium.internal;

import static java.util.Objects.requireNonNull;

import io.debezium.config.Configuration;
import io.debezium.document.Document;
import io.debezium.document.DocumentReader;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import io.debezium.relational.history.HistoryRecordComparator;
import io.debezium.relational.history.SchemaHistoryListener;
import io.wakeline.cdc.WakelineException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a connector's schema history in the source's state. */
public final class StateHistory extends AbstractSchemaHistory {
    /** The connector's configuration holds only strings, so this property holds the state's key in {@link #RUNNING}. */
    public static final String KEY = "schema.history.internal.wakeline.state";

    public static final Map<String, Store> RUNNING = new ConcurrentHashMap<>();

    /** Where the entries are kept. The connector's thread calls it. */
    public interface Store {
        List<String> history();

        void addHistory(String entry);
    }

    private @Nullable Store state;

    public StateHistory() {}

    @Override
    public void configure(
            Configuration settings,
            HistoryRecordComparator comparator,
            SchemaHistoryListener listener,
            boolean useCatalogBeforeSchema) {
        super.configure(settings, comparator, listener, useCatalogBeforeSchema);
        state = RUNNING.get(settings.getString(KEY));
    }

    /** Omits the timestamp, which differs when the same DDL is reread, and skips a known definition that has no DDL. */
    @Override
    protected void storeRecord(HistoryRecord record) {
        Document entry = record.document().clone();
        entry.remove(HistoryRecord.Fields.TIMESTAMP);
        String tables = String.valueOf(entry.get(HistoryRecord.Fields.TABLE_CHANGES));
        List<HistoryRecord> earlier = new ArrayList<>();
        if ("N/A".equals(entry.getString(HistoryRecord.Fields.DDL_STATEMENTS))) {
            recoverRecords(earlier::add);
        }
        if (earlier.stream()
                .noneMatch(known ->
                        tables.equals(String.valueOf(known.document().get(HistoryRecord.Fields.TABLE_CHANGES))))) {
            requireNonNull(state).addHistory(entry.toString());
        }
    }

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {
        try {
            for (String entry : requireNonNull(state).history()) {
                records.accept(new HistoryRecord(DocumentReader.defaultReader().read(entry)));
            }
        } catch (IOException unreadable) {
            throw new WakelineException("The schema history in the log cannot be read", unreadable);
        }
    }

    @Override
    public boolean exists() {
        return !requireNonNull(state).history().isEmpty();
    }

    @Override
    public boolean storageExists() {
        return true;
    }
}
