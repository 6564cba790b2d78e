package io.wakeline.cdc.extract.internal.copy;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.extract.internal.publish.Failures;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Buffers changes for each table, and passes them to the sink as batches. */
final class Batches {
    private static final long BASE_BYTES = 6 << 20;

    /** Each table costs a sink a statement or a call, so the buffer grows with their number. */
    private static final long BYTES_PER_TABLE = 32 << 10;

    private static final long MAX_BYTES = 20 << 20;

    /** The estimated heap bytes of a buffered change, besides its rows. */
    private static final int OVERHEAD = 350;

    private final TableSink sink;
    private final String instance;
    private final Map<Place, List<Change>> waiting = new LinkedHashMap<>();
    private long bytes;

    Batches(TableSink sink, String instance) {
        this.sink = sink;
        this.instance = instance;
    }

    /** All buffered changes for one copy must have the same schema. */
    void add(Place place, Change change) throws IOException {
        List<Change> changes = waiting.computeIfAbsent(place, any -> new ArrayList<>());
        if (changes.isEmpty() && sink instanceof TableSink.Relational database) {
            database.expect(new TableCopy(change, place.hidden));
        }
        changes.add(change);
        bytes += change.before().size() + change.after().size() + OVERHEAD;
        if (bytes > Math.min(MAX_BYTES, BASE_BYTES + BYTES_PER_TABLE * waiting.size())) {
            flush();
        }
    }

    void flush() throws IOException {
        if (!waiting.isEmpty()) {
            List<TableBatch> batches = new ArrayList<>();
            waiting.forEach((place, changes) -> batches.add(new Batch(place.hidden, changes)));
            apply(batches);
            waiting.clear();
            bytes = 0;
        }
    }

    private void apply(List<TableBatch> batches) throws IOException {
        try {
            sink.applyAll(batches);
        } catch (RuntimeException | AssertionError thrown) {
            if (!(thrown instanceof BatchRefusedException
                    || thrown instanceof ValueRefusedException
                    || Failures.mayBeAboutTheChange(thrown))) {
                throw thrown;
            }
            Throwable failure = thrown instanceof BatchRefusedException ? requireNonNull(thrown.getCause()) : thrown;
            Change first = batches.get(0).changes().get(0);
            throw batches.size() > 1 || !batches.get(0).hasOneCause()
                    ? new BatchRefusedException(first.position(), failure)
                    : new ChangeRefusedException(
                            first,
                            "The sink of instance " + instance + " failed on the " + first + ": "
                                    + Failures.describe(failure),
                            failure);
        }
    }
}
